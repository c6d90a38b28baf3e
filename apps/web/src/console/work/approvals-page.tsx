import { Anchor, Button, Group, Textarea, TextInput } from '@mantine/core';
import { IconShieldCheck } from '@tabler/icons-react';
import { useState } from 'react';
import { Link } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import type { ItemOf } from '../api/client.js';
import { useApi, useChange } from '../api/hooks.js';
import { DialogButton, Form } from '../ui/dialogs.js';
import { asText, words } from '../ui/format.js';
import { Hint, Page, Panel } from '../ui/layout.js';
import { Data, Status, When } from '../ui/marks.js';

const DECIDE = 'POST /workspaces/:workspace/approvals/:approval/decisions';
type Request = ItemOf<'GET /workspaces/:workspace/approvals'>;

const ONE_PRESS = [
  ['approve', 'Approve'],
  ['approve_session', 'Approve for this conversation'],
  ['approve_always', 'Always approve'],
  ['cancel', 'Cancel the turn'],
] as const;

interface FormProps {
  request: Request;
  close: () => void;
}

function objectIn(text = ''): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return value && typeof value === 'object' && !Array.isArray(value) ? { ...value } : undefined;
  } catch {
    return undefined;
  }
}

function EditForm({ request, close }: FormProps) {
  // As it was read: the server refuses the code if someone else has edited meanwhile.
  const [{ id, code, input }] = useState(request);
  const [isMalformed, setMalformed] = useState(false);
  const edit = useChange(DECIDE, { done: 'Arguments changed', showsError: true, onDone: close });
  return (
    <Form
      submit="Approve with these"
      change={edit}
      onCancel={close}
      onSubmit={({ text }) => {
        const editedData = objectIn(text);
        setMalformed(!editedData);
        if (editedData) edit.mutate({ params: { approval: id }, body: { decision: 'edit', code, editedData } });
      }}
    >
      <Textarea
        name="text"
        label="Arguments"
        description="An edit counts as your approval, and voids any other votes."
        defaultValue={asText(input)}
        error={isMalformed && 'This is not a JSON object.'}
        rows={10}
        resize="vertical"
        spellCheck={false}
        styles={{ input: { fontFamily: 'var(--mantine-font-family-monospace)' } }}
        data-autofocus
      />
    </Form>
  );
}

function RejectForm({ request: { id, code }, close }: FormProps) {
  const reject = useChange(DECIDE, { done: 'Rejected', showsError: true, onDone: close });
  return (
    <Form
      submit="Reject"
      dangerous
      change={reject}
      onCancel={close}
      onSubmit={({ reason }) => reject.mutate({ params: { approval: id }, body: { decision: 'reject', code, reason } })}
    >
      <TextInput name="reason" label="Reason" description="Optional. The agent is told it." data-autofocus />
    </Form>
  );
}

function Decisions({ request }: { request: Request }) {
  const { id, code, tool, decisions } = request;
  const decide = useChange(DECIDE, { done: 'Your decision is recorded' });
  const [approve, ...others] = ONE_PRESS.map(
    ([decision, label]) =>
      decisions.includes(decision) && (
        <Button
          key={decision}
          size="xs"
          variant={decision === 'approve' ? 'filled' : 'default'}
          disabled={decide.isPending}
          onClick={() => decide.mutate({ params: { approval: id }, body: { decision, code } })}
        >
          {label}
        </Button>
      ),
  );
  return (
    <Group gap="xs">
      {approve}
      {decisions.includes('edit') && (
        <DialogButton label="Edit" title={`Edit the call of ${tool}`} variant="default" size="xs" wide>
          {(close) => <EditForm request={request} close={close} />}
        </DialogButton>
      )}
      {decisions.includes('reject') && (
        <DialogButton label="Reject" title={`Reject the call of ${tool}?`} variant="default" size="xs">
          {(close) => <RejectForm request={request} close={close} />}
        </DialogButton>
      )}
      {others}
    </Group>
  );
}

function RequestCard({ request }: { request: Request }) {
  const { tool, code, input, edited, requester, connection, conversation, quorum, votes, askedAt, expiresAt } = request;
  const state = (
    <Status tone="warn">
      {quorum > 1 ? `${votes.length} of ${quorum} approvals` : 'Open'}
      {edited && ', edited'}
    </Status>
  );
  return (
    <Panel title={tool} about={`For ${requester} on ${connection} · ${code}`} actions={state} padded>
      <Data value={input} />
      <Hint>
        Asked <When time={askedAt} /> · expires <When time={expiresAt} /> ·{' '}
        {votes.map(({ name, decision }) => `${name}: ${words(decision).toLowerCase()} · `)}
        <Anchor component={Link} href={`/conversations/${conversation}`} inherit underline="always">
          Open the conversation
        </Anchor>
      </Hint>
      {request.mayDecide && !request.hasVoted ? (
        <Decisions request={request} />
      ) : (
        <Hint>
          {request.hasVoted ? 'You have voted. It waits for others.' : 'It waits for someone else to decide.'}
        </Hint>
      )}
    </Panel>
  );
}

export function ApprovalsPage() {
  const requests = useApi('GET /workspaces/:workspace/approvals', {});
  return (
    <Page title="Approvals" about="Tool calls that wait for a person, oldest first.">
      <Loaded query={requests}>
        {({ items }) =>
          items.length === 0 ? (
            <Panel>
              <EmptyState title="Nothing waits for you" icon={<IconShieldCheck size={22} />}>
                When the agent wants to run a tool that needs approval, it appears here.
              </EmptyState>
            </Panel>
          ) : (
            items.map((request) => <RequestCard key={request.id} request={request} />)
          )
        }
      </Loaded>
    </Page>
  );
}
