import { NativeSelect, Text } from '@mantine/core';
import { IconTicket } from '@tabler/icons-react';
import { EmptyState } from '../../shared/states.js';
import { usePages } from '../api/hooks.js';
import { useIsAtLeast } from '../shell/session.js';
import { Page, Paged, Panel, Row } from '../ui/layout.js';
import { When } from '../ui/marks.js';
import { useSearchParam } from '../ui/search-param.js';
import { NewTicket, STATUS_CHOICES, TicketStatus } from './parts.js';

export function TicketsPage() {
  const [chosen, choose] = useSearchParam('status');
  const status = STATUS_CHOICES.find(({ value }) => value === chosen)?.value;
  const tickets = usePages('GET /workspaces/:workspace/tickets', { query: { status } });
  const mayWrite = useIsAtLeast()('member');
  const actions = (
    <>
      <NativeSelect
        aria-label="Status"
        data={[{ value: '', label: 'Any status' }, ...STATUS_CHOICES]}
        value={status ?? ''}
        onChange={({ target }) => choose(target.value)}
      />
      {mayWrite && <NewTicket />}
    </>
  );
  const empty = (
    <EmptyState title={status ? 'No tickets with this status' : 'No tickets yet'} icon={<IconTicket size={22} />}>
      Members file one here, or with the ticket command in a chat.
    </EmptyState>
  );
  return (
    <Page title="Tickets" about="What people have asked to be followed up." actions={actions}>
      <Panel>
        <Paged query={tickets} empty={empty}>
          {({ id, key, title, status, reporterName, createdAt }) => (
            <Row
              key={id}
              to={`/tickets/${id}`}
              icon={
                <Text c="dimmed" fz={13} miw={40} flex="none">
                  {key}
                </Text>
              }
              title={title}
              detail={
                <>
                  {reporterName} · <When time={createdAt} />
                </>
              }
            >
              <TicketStatus status={status} />
            </Row>
          )}
        </Paged>
      </Panel>
    </Page>
  );
}
