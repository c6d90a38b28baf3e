import { Anchor, NativeSelect, SimpleGrid } from '@mantine/core';
import { Link } from 'wouter';
import { Markdown } from '../../shared/markdown.js';
import { Loaded } from '../../shared/states.js';
import { useApi, useChange } from '../api/hooks.js';
import { useIsAtLeast } from '../shell/session.js';
import { DialogButton, Form } from '../ui/dialogs.js';
import { Fact, Hint, Page, Panel } from '../ui/layout.js';
import { When } from '../ui/marks.js';
import { STATUS_CHOICES, type Ticket, TicketFields, TicketStatus } from './parts.js';

const CHANGE = 'PATCH /workspaces/:workspace/tickets/:ticket';

function EditForm({ ticket, close }: { ticket: Ticket; close: () => void }) {
  const edit = useChange(CHANGE, { showsError: true, onDone: close });
  return (
    <Form
      submit="Save"
      change={edit}
      onCancel={close}
      onSubmit={({ title = '', description = '' }) =>
        edit.mutate({ params: { ticket: ticket.id }, body: { title, description } })
      }
    >
      <TicketFields ticket={ticket} />
    </Form>
  );
}

function Actions({ ticket }: { ticket: Ticket }) {
  const move = useChange(CHANGE, { done: 'Status changed' });
  return (
    <>
      <NativeSelect
        aria-label="Status"
        data={STATUS_CHOICES}
        value={move.isPending ? move.variables.body?.status : ticket.status}
        onChange={({ target }) =>
          move.mutate({ params: { ticket: ticket.id }, body: { status: target.value as Ticket['status'] } })
        }
      />
      <DialogButton label="Edit" title={`Edit ${ticket.key}`} variant="default">
        {(close) => <EditForm ticket={ticket} close={close} />}
      </DialogButton>
    </>
  );
}

export function TicketPage({ id }: { id: string }) {
  const query = useApi('GET /workspaces/:workspace/tickets/:ticket', { params: { ticket: id } });
  const mayWrite = useIsAtLeast()('member');
  return (
    <Page
      title={query.data?.title ?? 'Ticket'}
      about={query.data?.key}
      back={{ to: '/tickets', label: 'Tickets' }}
      actions={mayWrite && query.data && <Actions ticket={query.data} />}
    >
      <Panel padded>
        <Loaded query={query}>
          {({ status, reporterName, createdAt, conversation, description }) => (
            <>
              <SimpleGrid cols={{ base: 2, sm: 4 }}>
                <Fact label="Status">
                  <TicketStatus status={status} />
                </Fact>
                <Fact label="Reporter">{reporterName}</Fact>
                <Fact label="Filed">
                  <When time={createdAt} />
                </Fact>
                {conversation && (
                  <Fact label="Source">
                    <Anchor component={Link} href={`/conversations/${conversation}`} inherit>
                      Open the conversation
                    </Anchor>
                  </Fact>
                )}
              </SimpleGrid>
              <div className="ruled" />
              {description ? <Markdown>{description}</Markdown> : <Hint>No description.</Hint>}
            </>
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
