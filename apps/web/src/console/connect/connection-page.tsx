import { SimpleGrid } from '@mantine/core';
import { useState } from 'react';
import { useLocation } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import { useChange } from '../api/hooks.js';
import { useIsAtLeast } from '../shell/session.js';
import { Confirm, DialogButton } from '../ui/dialogs.js';
import { Fact, Hint, Page, Panel } from '../ui/layout.js';
import { Note, Outside, When } from '../ui/marks.js';
import { ConnectionForm, type Verified } from './connection-form.js';
import { Customise } from './customise.js';
import { ConnectionState, Findings, identityOf, Troubles, WebhookAddress } from './facts.js';
import type { Schema } from './schema-fields.js';
import { type ChannelType, type Connection, useChannelTypes, useConnections } from './types.js';

interface Props {
  connection: Connection;
  type?: ChannelType;
}

function Actions({ connection: { name, canManageApp }, type }: Props) {
  const [, navigate] = useLocation();
  const disconnect = useChange('DELETE /workspaces/:workspace/connections/:connection', {
    done: 'Disconnected',
    onDone: () => navigate('/connect'),
  });
  return (
    <>
      {canManageApp && type?.app && (
        <DialogButton label="Customise the bot" title="Customise the bot" variant="default">
          {(close) => <Customise connection={name} schema={type.app?.profile as Schema} close={close} />}
        </DialogButton>
      )}
      <Confirm
        label="Disconnect"
        size="sm"
        question={`Disconnect ${name}?`}
        pending={disconnect.isPending}
        onConfirm={() => disconnect.mutate({ params: { connection: name } })}
      >
        Its credentials are forgotten. Conversations and linked accounts stay.
      </Confirm>
    </>
  );
}

function Health({ connection, type }: Props) {
  const { state, connectedAt, lastEventAt, holder, streamingAvailable, linkedMemberCount } = connection;
  return (
    <Panel title="Status" actions={<ConnectionState state={state} />} padded>
      <Troubles connection={connection} />
      <SimpleGrid cols={2}>
        <Fact label="Connected">{connectedAt ? <When time={connectedAt} /> : 'Not yet'}</Fact>
        <Fact label="Last message">{lastEventAt ? <When time={lastEventAt} /> : 'None yet'}</Fact>
        <Fact label="Replies">{streamingAvailable ? 'Grow as they are written' : 'Sent whole'}</Fact>
        <Fact label="Linked members">{linkedMemberCount}</Fact>
      </SimpleGrid>
      {holder && <Fact label="Lease holder">{holder}</Fact>}
      {type?.whileDown && <Fact label="While Gatehouse is down">{type.whileDown}</Fact>}
      <WebhookAddress connection={connection} />
      {type?.consoleUrl && (
        <Hint>
          <Outside href={type.consoleUrl}>Open {type.displayName}'s own settings</Outside>
        </Hint>
      )}
    </Panel>
  );
}

function Settings({ connection, type }: Required<Props>) {
  const [saves, setSaves] = useState<Verified[]>([]);
  const last = saves.at(-1);
  return (
    <Panel title="Settings" padded>
      {/* A new key empties the fields that held credentials. */}
      <ConnectionForm
        key={JSON.stringify([saves.length, connection.settings])}
        type={type}
        stored={connection}
        submit="Save"
        onDone={(saved) => setSaves([...saves, saved])}
      />
      {last && (
        <Note tone="good" role="status">
          Saved.
        </Note>
      )}
      {last && <Findings findings={last.findings} />}
    </Panel>
  );
}

export function ConnectionPage({ name }: { name: string }) {
  const connections = useConnections();
  const connection = connections.data?.items.find((each) => each.name === name);
  const type = useChannelTypes().data?.items.find((each) => each.type === connection?.type);
  const mayChange = useIsAtLeast()('admin') && connection?.readOnly === false;
  return (
    <Page
      title={name}
      about={connection && identityOf(connection)}
      back={{ to: '/connect', label: 'Connect' }}
      actions={mayChange && <Actions connection={connection} type={type} />}
    >
      {connection?.readOnly && (
        <Note tone="idle">This connection is a file in the bot's folder, under gateways/. Change it there.</Note>
      )}
      <Loaded query={connections}>
        {() =>
          connection ? (
            <div className={mayChange ? 'beside' : undefined}>
              <Health connection={connection} type={type} />
              {mayChange && type && <Settings connection={connection} type={type} />}
            </div>
          ) : (
            <EmptyState title="There is no such connection" />
          )
        }
      </Loaded>
    </Page>
  );
}
