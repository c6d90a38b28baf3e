import { ActionIcon, AppShell, Box, Burger, Button, Group, Stack, Text } from '@mantine/core';
import { useDisclosure, useMediaQuery } from '@mantine/hooks';
import { IconLogout } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { Link, useLocation } from 'wouter';
import { request } from '../../shared/http.js';
import { page } from '../../shared/page.js';
import { API } from '../api/client.js';
import { showFailure, useApi } from '../api/hooks.js';
import { useLive } from '../api/live.js';
import { words } from '../ui/format.js';
import { Initials, Status } from '../ui/marks.js';
import { Logo } from './logo.js';
import { PAGES, Pages } from './pages.js';
import { useIsAtLeast, useSession } from './session.js';

function Brand() {
  const { workspace } = useSession();
  return (
    <Group gap={10} wrap="nowrap" miw={0}>
      <Logo />
      <Box miw={0}>
        <Text size="sm" fw={600} lh={1.2} truncate>
          {workspace.agentName}
        </Text>
        <Text size="xs" c="dimmed" lh={1.2} truncate>
          Gatehouse · {workspace.id}
        </Text>
      </Box>
    </Group>
  );
}

function NavLink({ to, onFollow, children }: { to: string; onFollow: () => void; children: ReactNode }) {
  const [location] = useLocation();
  const isHere = location === to || location.startsWith(`${to}/`);
  return (
    <Link href={to} className="nav-link" aria-current={isHere ? 'page' : undefined} onClick={onFollow}>
      {children}
    </Link>
  );
}

function OpenRequests() {
  const { data } = useApi('GET /workspaces/:workspace/approvals', {});
  const count = data?.items.filter(({ mayDecide, hasVoted }) => mayDecide && !hasVoted).length;
  return count ? <span className="count">{count}</span> : null;
}

function Links({ onFollow }: { onFollow: () => void }) {
  const isAtLeast = useIsAtLeast();
  const links = PAGES.flatMap(({ path, link, needs = 'guest' }) =>
    link && isAtLeast(needs) ? { ...link, to: path.replace(/\/:.*/, '') } : [],
  );
  return [...Map.groupBy(links, ({ group }) => group)].map(([group, members]) => (
    <Stack key={group} gap={2} mb="md">
      {group && (
        <Text size="xs" c="dimmed" px={10} mb={2}>
          {group}
        </Text>
      )}
      {members.map(({ to, label, icon: Icon }) => (
        <NavLink key={to} to={to} onFollow={onFollow}>
          <Icon size={18} stroke={1.7} aria-hidden /> {label} {to === '/approvals' && <OpenRequests />}
        </NavLink>
      ))}
    </Stack>
  ));
}

function Account({ onFollow }: { onFollow: () => void }) {
  const { user } = useSession();
  const signOut = useMutation({
    mutationFn: () => request(`${API}/sign-out`, { json: {} }),
    onSuccess: () => location.assign(`${page.base}/sign-in`),
    onError: showFailure,
  });
  return (
    <Group gap={4} wrap="nowrap">
      <Box flex={1} miw={0}>
        <NavLink to="/profile" onFollow={onFollow}>
          <Initials name={user.name} size={28} />
          <Box miw={0}>
            <Text size="sm" fw={500} lh={1.2} c="var(--mantine-color-text)" truncate>
              {user.name}
            </Text>
            <Text size="xs" lh={1.2}>
              {words(user.role ?? '')} · Profile
            </Text>
          </Box>
        </NavLink>
      </Box>
      <ActionIcon
        variant="subtle"
        color="gray"
        c="dimmed"
        aria-label="Sign out"
        title="Sign out"
        onClick={() => signOut.mutate()}
      >
        <IconLogout size={17} />
      </ActionIcon>
    </Group>
  );
}

export function Shell() {
  const [isOpen, menu] = useDisclosure();
  const isWide = useMediaQuery('(min-width: 48em)', true, { getInitialValueInEffect: false });
  const main = useRef<HTMLElement>(null);
  const isCutOff = useLive();

  function enterPage() {
    menu.close();
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  return (
    <AppShell
      header={{ height: isWide ? 0 : 56 }}
      navbar={{ width: 236, breakpoint: 'sm', collapsed: { mobile: !isOpen } }}
      styles={{ navbar: { borderColor: 'var(--line)', background: 'var(--surface)' } }}
    >
      <Button className="skip" onClick={enterPage}>
        Skip to the page
      </Button>
      {!isWide && (
        <AppShell.Header bg="var(--surface)">
          <Group h="100%" px="md" justify="space-between" wrap="nowrap">
            <Brand />
            <Burger size="sm" opened={isOpen} onClick={menu.toggle} aria-label="Menu" aria-expanded={isOpen} />
          </Group>
        </AppShell.Header>
      )}
      <AppShell.Navbar p="sm" inert={!isWide && !isOpen} aria-label="Pages">
        <Box visibleFrom="sm" px={8} pt={6} pb="lg">
          <Brand />
        </Box>
        <Box flex={1} className="scrolls">
          <Links onFollow={enterPage} />
        </Box>
        <Box role="status" px={8} pb="xs">
          {isCutOff && <Status tone="warn">Reconnecting</Status>}
        </Box>
        <Account onFollow={enterPage} />
      </AppShell.Navbar>
      <AppShell.Main ref={main} tabIndex={-1}>
        <Pages />
      </AppShell.Main>
    </AppShell>
  );
}
