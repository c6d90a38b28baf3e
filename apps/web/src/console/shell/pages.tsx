import { Button } from '@mantine/core';
import {
  IconAlertOctagon,
  IconHistory,
  IconLayoutDashboard,
  IconMessages,
  IconPlugConnected,
  IconRoute,
  IconShieldCheck,
  IconTicket,
  IconUsers,
} from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link, Route, Switch } from 'wouter';
import { EmptyState } from '../../shared/states.js';
import { AuditPage } from '../audit/audit-page.js';
import { ConnectPage } from '../connect/connect-page.js';
import { ConnectionPage } from '../connect/connection-page.js';
import { NewConnectionPage } from '../connect/new-connection-page.js';
import { ConversationsPage } from '../conversations/conversations-page.js';
import { OverviewPage } from '../overview/overview-page.js';
import { MembersPage } from '../people/members-page.js';
import { ProfilePage } from '../people/profile-page.js';
import { TicketPage } from '../tickets/ticket-page.js';
import { TicketsPage } from '../tickets/tickets-page.js';
import { Page } from '../ui/layout.js';
import { ApprovalsPage } from '../work/approvals-page.js';
import { FailedPage } from '../work/failed-page.js';
import { TracePage } from '../work/trace-page.js';
import { type Role, useIsAtLeast } from './session.js';

interface PageEntry {
  path: string;
  needs?: Role;
  /** Its place in the navigation. */
  link?: { group: string; label: string; icon: typeof IconUsers };
  show: (id: string) => ReactNode;
}

const link = (group: string) => (label: string, icon: typeof IconUsers) => ({ group, label, icon });
const [daily, operate, manage] = [link(''), link('Operate'), link('Workspace')];

export const PAGES: PageEntry[] = [
  { path: '/', link: daily('Overview', IconLayoutDashboard), show: () => <OverviewPage /> },
  {
    path: '/conversations/:id?',
    link: daily('Conversations', IconMessages),
    show: (id) => <ConversationsPage id={id} />,
  },
  { path: '/approvals', link: daily('Approvals', IconShieldCheck), needs: 'viewer', show: () => <ApprovalsPage /> },
  { path: '/tickets', link: daily('Tickets', IconTicket), show: () => <TicketsPage /> },
  { path: '/tickets/:id', show: (id) => <TicketPage id={id} /> },
  { path: '/connect', link: operate('Connect', IconPlugConnected), show: () => <ConnectPage /> },
  { path: '/connect/new/:id', needs: 'admin', show: (id) => <NewConnectionPage type={id} /> },
  { path: '/connect/:id', show: (id) => <ConnectionPage name={id} /> },
  { path: '/trace/:id?', link: operate('Trace', IconRoute), needs: 'viewer', show: (id) => <TracePage id={id} /> },
  { path: '/failed', link: operate('Failed work', IconAlertOctagon), needs: 'viewer', show: () => <FailedPage /> },
  { path: '/members', link: manage('Members', IconUsers), show: () => <MembersPage /> },
  { path: '/audit', link: manage('Audit', IconHistory), needs: 'admin', show: () => <AuditPage /> },
  { path: '/profile', show: () => <ProfilePage /> },
];

function DeadEnd({ title, why }: { title: string; why: string }) {
  const home = (
    <Button component={Link} href="/" variant="default">
      Go to the overview
    </Button>
  );
  return (
    <Page title={title}>
      <EmptyState title={why} action={home} />
    </Page>
  );
}

export function Pages() {
  const isAtLeast = useIsAtLeast();
  return (
    <Switch>
      {PAGES.map(({ path, needs = 'guest', show }) => (
        <Route<{ id?: string }> key={path} path={path}>
          {({ id = '' }) =>
            isAtLeast(needs) ? (
              show(id)
            ) : (
              <DeadEnd title="Not for your role" why={`This page needs the role ${needs}`} />
            )
          }
        </Route>
      ))}
      <Route>
        <DeadEnd title="Not found" why="There is no such page" />
      </Route>
    </Switch>
  );
}
