import { NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';
import { EmptyState, Loaded } from '../../shared/states.js';
import type { ItemOf } from '../api/client.js';
import { useApi, useChange } from '../api/hooks.js';
import { type User, useSession } from '../shell/session.js';
import { Confirm, DialogButton, Form } from '../ui/dialogs.js';
import { Panel, Row } from '../ui/layout.js';
import { Copyable, When } from '../ui/marks.js';

const LIFETIMES = [
  { value: '30d', label: 'In 30 days' },
  { value: '90d', label: 'In 90 days' },
  { value: '365d', label: 'In a year' },
  { value: '', label: 'Never' },
];

function TokenForm({ close }: { close: () => void }) {
  const create = useChange('POST /workspaces/:workspace/tokens', { showsError: true });
  if (create.data) {
    return (
      <Stack role="status">
        <Text size="sm">Copy the token now. It is not shown again.</Text>
        <Copyable text={create.data.secret} label="Copy token" />
      </Stack>
    );
  }
  return (
    <Form
      submit="Create token"
      change={create}
      onCancel={close}
      onSubmit={({ name, expiresIn }) => create.mutate({ body: { name, expiresIn } })}
    >
      <TextInput name="name" label="Name" description="What will use it." required data-autofocus />
      <NativeSelect name="expiresIn" label="Expires" data={LIFETIMES} defaultValue="90d" />
    </Form>
  );
}

function Token({ token, holder }: { token: ItemOf<'GET /workspaces/:workspace/tokens'>; holder?: User }) {
  const { user } = useSession();
  const revoke = useChange('DELETE /workspaces/:workspace/tokens/:token', { done: 'Token revoked' });
  const detail = (
    <>
      {holder ? `${holder.name} · made` : 'Made'} <When time={token.createdAt} /> ·{' '}
      {token.expiresAt ? (
        <>
          expires <When time={token.expiresAt} />
        </>
      ) : (
        'never expires'
      )}
    </>
  );
  return (
    <Row title={token.name} detail={detail}>
      {(holder?.role !== 'owner' || holder.id === user.id) && (
        <Confirm
          label="Revoke"
          question={`Revoke ${token.name}?`}
          onConfirm={() => revoke.mutate({ params: { token: token.id } })}
        >
          Whatever uses it is refused from now on.
        </Confirm>
      )}
    </Row>
  );
}

/** Everyone's when `holders` is given, and otherwise one's own. */
export function Tokens({ holders }: { holders?: User[] }) {
  const { user } = useSession();
  const tokens = useApi('GET /workspaces/:workspace/tokens', {});
  const create = (
    <DialogButton label="New token" title="New API token" variant="default" size="xs">
      {(close) => <TokenForm close={close} />}
    </DialogButton>
  );
  return (
    <Panel title="API tokens" about="A token acts as whoever made it, with their role." actions={create}>
      <Loaded query={tokens}>
        {({ items }) => {
          const shown = items.filter(({ kind, userId }) => kind === 'api' && (holders || userId === user.id));
          if (shown.length === 0) return <EmptyState title="No tokens" icon={<IconKey size={22} />} />;
          return shown.map((token) => (
            <Token key={token.id} token={token} holder={holders?.find(({ id }) => id === token.userId)} />
          ));
        }}
      </Loaded>
    </Panel>
  );
}
