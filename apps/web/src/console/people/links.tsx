import { Button, type ButtonProps, Group, Loader, Stack, Text } from '@mantine/core';
import { useTimeout } from '@mantine/hooks';
import { IconLink } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { EmptyState, Loaded } from '../../shared/states.js';
import { call, type OutputOf } from '../api/client.js';
import { useApi, useChange } from '../api/hooks.js';
import { useChannelTypes } from '../connect/types.js';
import { useIsAtLeast, type User, useSession } from '../shell/session.js';
import { Confirm, DialogButton } from '../ui/dialogs.js';
import { Hint, Row } from '../ui/layout.js';
import { Copyable, Initials, Note, When } from '../ui/marks.js';

const LINKS = 'GET /workspaces/:workspace/links';
const CODES = 'POST /workspaces/:workspace/link-codes';
const CODE_MS = 15 * 60_000;

function Offer({ offer, close }: { offer: OutputOf<typeof CODES>; close: () => void }) {
  const [hasExpired, setExpired] = useState(false);
  useTimeout(() => setExpired(true), CODE_MS, { autoInvoke: true });
  // By the server's clock, which also dates the link. The interval stands in for an event that was lost.
  const offeredAt = Date.parse(offer.expiresAt) - CODE_MS;
  const linked = useApi(LINKS, {}, { refetchInterval: 10_000 }).data?.items.find(
    ({ userId, createdAt }) => userId === offer.userId && Date.parse(createdAt) >= offeredAt,
  );
  if (linked) {
    return (
      <Stack>
        <Note tone="good" role="status">
          Linked to {linked.label || linked.senderId}. The agent now knows you there.
        </Note>
        <Button onClick={close} ml="auto" autoFocus>
          Done
        </Button>
      </Stack>
    );
  }
  if (hasExpired) return <Note tone="warn">The code has expired. Close this and ask for a new one.</Note>;
  return (
    <Stack>
      <Text size="sm">
        Send {offer.ways.length > 1 ? 'one of these' : 'this'} to the bot from your own account. It works once, for 15
        minutes.
      </Text>
      {offer.ways.map(({ connection, displayName, send }) => (
        <Stack key={connection} gap={4}>
          <Hint>
            {displayName} ({connection})
          </Hint>
          <Copyable text={send} label={`Copy for ${connection}`} />
        </Stack>
      ))}
      <Group gap="xs" role="status">
        <Loader size="xs" color="gray" />
        <Hint>Waiting for your message</Hint>
      </Group>
    </Stack>
  );
}

function Linking({ provider, close }: { provider?: string; close: () => void }) {
  const { workspace } = useSession();
  // A new code voids the last, so this is never asked twice while the dialog is open.
  const offer = useQuery({
    queryKey: [CODES, provider],
    queryFn: () => call(CODES, { body: { provider } }, workspace.id),
    staleTime: 'static',
    gcTime: 0,
  });
  return <Loaded query={offer}>{(data) => <Offer offer={data} close={close} />}</Loaded>;
}

export function LinkAccount({ provider, ...button }: { provider?: string } & ButtonProps) {
  return (
    <DialogButton label="Link my account" title="Link your chat account" {...button}>
      {(close) => <Linking provider={provider} close={close} />}
    </DialogButton>
  );
}

export function LinkedAccounts({ member }: { member: User }) {
  const links = useApi(LINKS, {});
  const types = useChannelTypes().data?.items;
  const mayUnlink = useIsAtLeast()('member');
  const unlink = useChange('DELETE /workspaces/:workspace/members/:member/links/:realm', { done: 'Unlinked' });
  return (
    <Loaded query={links}>
      {({ items }) => {
        const own = items.filter(({ userId }) => userId === member.id);
        if (own.length === 0) return <EmptyState title="No linked accounts" icon={<IconLink size={22} />} />;
        return own.map(({ realm, provider, label, senderId, method, createdAt }) => {
          const platform = types?.find(({ type }) => type === provider)?.displayName ?? provider;
          return (
            <Row
              key={realm}
              icon={<Initials name={platform} square />}
              title={label || senderId}
              detail={
                <>
                  {platform} · linked by {method} <When time={createdAt} />
                </>
              }
            >
              {mayUnlink && (
                <Confirm
                  label="Unlink"
                  question={`Unlink this ${platform} account?`}
                  onConfirm={() => unlink.mutate({ params: { member: member.id, realm } })}
                >
                  The agent will no longer know it as {member.name}.
                </Confirm>
              )}
            </Row>
          );
        });
      }}
    </Loaded>
  );
}

export function LinkedAccountsOf({ member }: { member: User }) {
  return (
    <DialogButton label="Accounts" title={`Linked accounts of ${member.name}`} variant="default" size="xs">
      {() => (
        <div className="panel">
          <LinkedAccounts member={member} />
        </div>
      )}
    </DialogButton>
  );
}
