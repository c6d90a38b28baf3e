import { Button, Tabs } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import { Link } from 'wouter';
import { EmptyState } from '../../shared/states.js';
import type { ItemOf } from '../api/client.js';
import { useApi, useChange, usePages } from '../api/hooks.js';
import { useIsAtLeast } from '../shell/session.js';
import { Confirm } from '../ui/dialogs.js';
import { Page, Paged, Panel, Row } from '../ui/layout.js';
import { When } from '../ui/marks.js';
import { useSearchParam } from '../ui/search-param.js';

type Failed = ItemOf<'GET /workspaces/:workspace/failed'>;

const KINDS = [
  { kind: 'turn', label: 'Turns', about: 'A question that the agent could not answer appears here.' },
  { kind: 'delivery', label: 'Replies', about: 'A reply that a platform would not take appears here.' },
  { kind: 'event', label: 'Events', about: 'An event that could not be stored appears here.' },
] as const;

function Item({ item: { id, connection, message, text, reason, failedAt, canRetry } }: { item: Failed }) {
  const isAdmin = useIsAtLeast()('admin');
  const retry = useChange('POST /workspaces/:workspace/failed/:id/retry', { done: 'Queued again' });
  const drop = useChange('DELETE /workspaces/:workspace/failed/:id', { done: 'Dropped' });
  const detail = (
    <>
      {reason}
      <br />
      {connection && `${connection} · `}
      <When time={failedAt} />
    </>
  );
  return (
    <Row title={text || 'No text'} detail={detail}>
      {message && (
        <Button component={Link} href={`/trace/${message}`} variant="default" size="xs">
          Trace
        </Button>
      )}
      {isAdmin && (
        <Confirm label="Drop" question="Drop this?" onConfirm={() => drop.mutate({ params: { id } })}>
          It leaves this list, and can no longer be tried again.
        </Confirm>
      )}
      {isAdmin && canRetry && (
        <Button size="xs" loading={retry.isPending} onClick={() => retry.mutate({ params: { id } })}>
          Retry
        </Button>
      )}
    </Row>
  );
}

export function FailedPage() {
  const [chosen, choose] = useSearchParam('kind');
  const now = useApi('GET /workspaces/:workspace/overview', { query: { range: '1h' } }).data?.now;
  const counts = { turn: now?.turns.failed, delivery: now?.deliveries.failed, event: now?.setAsideEvents };
  const { kind, about } = KINDS.find((each) => each.kind === chosen) ?? KINDS[0];
  const items = usePages('GET /workspaces/:workspace/failed', { query: { kind } });
  const empty = (
    <EmptyState title="Nothing has failed" icon={<IconCircleCheck size={22} />}>
      {about}
    </EmptyState>
  );
  return (
    <Page title="Failed work" about="What could not be done is kept here until someone retries or drops it.">
      <Tabs value={kind} onChange={(value) => choose(value ?? '')}>
        <Tabs.List mb="lg">
          {KINDS.map((each) => (
            <Tabs.Tab key={each.kind} value={each.kind}>
              {each.label} {Boolean(counts[each.kind]) && <span className="tag">{counts[each.kind]}</span>}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {KINDS.map((each) => (
          <Tabs.Panel key={each.kind} value={each.kind}>
            {each.kind === kind && (
              <Panel>
                <Paged query={items} empty={empty}>
                  {(item) => <Item key={item.id} item={item} />}
                </Paged>
              </Panel>
            )}
          </Tabs.Panel>
        ))}
      </Tabs>
    </Page>
  );
}
