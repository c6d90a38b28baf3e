import { NativeSelect, Text } from '@mantine/core';
import { Loaded } from '../../shared/states.js';
import { useApi, useChange } from '../api/hooks.js';
import { type Role, useIsAtLeast, type User, useSession } from '../shell/session.js';
import { Confirm } from '../ui/dialogs.js';
import { counted, words } from '../ui/format.js';
import { Page, Panel, Row } from '../ui/layout.js';
import { Initials } from '../ui/marks.js';
import { GIVEN_ROLES, Invitations, Invite } from './invitations.js';
import { LinkedAccountsOf } from './links.js';
import { Tokens } from './tokens.js';

function Member({ member }: { member: User }) {
  const { user } = useSession();
  const isAtLeast = useIsAtLeast();
  const change = useChange('PATCH /workspaces/:workspace/members/:member', { done: 'Role changed' });
  const remove = useChange('DELETE /workspaces/:workspace/members/:member', { done: 'Member removed' });
  const transfer = useChange('PUT /workspaces/:workspace/owner', { done: 'Ownership transferred' });
  const params = { member: member.id };
  const isMe = member.id === user.id;
  const links = member.accounts.length > 0 && counted(member.accounts.length, 'linked account');
  const manages = isAtLeast('admin') && member.role !== 'owner' && !isMe;

  return (
    <Row
      icon={<Initials name={member.name} />}
      title={isMe ? `${member.name} (you)` : member.name}
      detail={[member.email, links].filter(Boolean).join(' · ')}
    >
      {manages ? (
        <>
          {links && <LinkedAccountsOf member={member} />}
          {isAtLeast('owner') && member.role === 'admin' && (
            <Confirm
              label="Make owner"
              question={`Make ${member.name} the owner?`}
              onConfirm={() => transfer.mutate({ body: params })}
            >
              You become an admin, and only they can give the workspace back.
            </Confirm>
          )}
          <NativeSelect
            size="xs"
            aria-label={`Role of ${member.name}`}
            data={GIVEN_ROLES}
            value={(change.isPending ? change.variables.body?.role : member.role) ?? ''}
            onChange={({ target }) => change.mutate({ params, body: { role: target.value as Exclude<Role, 'owner'> } })}
          />
          <Confirm label="Remove" question={`Remove ${member.name}?`} onConfirm={() => remove.mutate({ params })}>
            Their sessions and tokens end at once. What they wrote stays.
          </Confirm>
        </>
      ) : (
        <Text size="sm" c="dimmed">
          {words(member.role ?? '')}
        </Text>
      )}
    </Row>
  );
}

export function MembersPage() {
  const isAdmin = useIsAtLeast()('admin');
  const members = useApi('GET /workspaces/:workspace/members', {});
  return (
    <Page title="Members" about="Who is in this workspace, and what each may do." actions={isAdmin && <Invite />}>
      <Panel title="People">
        <Loaded query={members}>
          {({ items }) => items.filter(({ role }) => role).map((member) => <Member key={member.id} member={member} />)}
        </Loaded>
      </Panel>
      {isAdmin && <Invitations />}
      {isAdmin && <Tokens holders={members.data?.items ?? []} />}
    </Page>
  );
}
