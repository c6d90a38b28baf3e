import { NativeSelect, Stack, Text, TextInput } from '@mantine/core';
import { IconMail, IconPlus } from '@tabler/icons-react';
import { useState } from 'react';
import { page } from '../../shared/page.js';
import { EmptyState, Loaded } from '../../shared/states.js';
import { useApi, useChange } from '../api/hooks.js';
import { type Role, ROLES } from '../shell/session.js';
import { Confirm, DialogButton, Form } from '../ui/dialogs.js';
import { words } from '../ui/format.js';
import { Panel, Row } from '../ui/layout.js';
import { Copyable, When } from '../ui/marks.js';

export const GIVEN_ROLES = ['admin', 'member', 'viewer', 'guest'].map((value) => ({ value, label: words(value) }));

function InviteForm({ close }: { close: () => void }) {
  const [role, setRole] = useState<Exclude<Role, 'owner'>>('member');
  const invite = useChange('POST /workspaces/:workspace/invitations', { showsError: true });
  if (invite.data) {
    return (
      <Stack role="status">
        <Text size="sm">Send them this link. It works once, for seven days, and is not shown again.</Text>
        <Copyable text={`${location.origin}${page.base}/sign-in#invitation=${invite.data.secret}`} label="Copy link" />
      </Stack>
    );
  }
  return (
    <Form
      submit="Create invitation"
      change={invite}
      onCancel={close}
      onSubmit={({ name, email }) => invite.mutate({ body: { name, email, role } })}
    >
      <TextInput name="name" label="Name" data-autofocus />
      <TextInput
        name="email"
        type="email"
        label="Email"
        description="A platform that has verified this address links their account by itself."
      />
      <NativeSelect
        label="Role"
        description={ROLES[role]}
        data={GIVEN_ROLES}
        value={role}
        onChange={({ target }) => setRole(target.value as typeof role)}
      />
    </Form>
  );
}

export function Invite() {
  return (
    <DialogButton label="Invite" title="Invite someone" leftSection={<IconPlus size={16} />}>
      {(close) => <InviteForm close={close} />}
    </DialogButton>
  );
}

export function Invitations() {
  const invitations = useApi('GET /workspaces/:workspace/invitations', {});
  const withdraw = useChange('DELETE /workspaces/:workspace/invitations/:invitation', { done: 'Invitation withdrawn' });
  return (
    <Panel title="Invitations">
      <Loaded query={invitations}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState title="No open invitations" icon={<IconMail size={22} />} />
          ) : (
            items.map(({ id, name, email, role, expiresAt }) => (
              <Row
                key={id}
                title={name ?? email ?? 'Anyone with the link'}
                detail={
                  <>
                    {words(role)} · expires <When time={expiresAt} />
                  </>
                }
              >
                <Confirm
                  label="Withdraw"
                  question="Withdraw this invitation?"
                  onConfirm={() => withdraw.mutate({ params: { invitation: id } })}
                >
                  Its link stops working.
                </Confirm>
              </Row>
            ))
          )
        }
      </Loaded>
    </Panel>
  );
}
