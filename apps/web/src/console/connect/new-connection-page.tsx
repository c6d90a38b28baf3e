import { Button, Group, Tabs } from '@mantine/core';
import { useState } from 'react';
import { Link } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import { LinkAccount } from '../people/links.js';
import { Hint, Page, Panel } from '../ui/layout.js';
import { Note } from '../ui/marks.js';
import { ConnectionForm, type Verified } from './connection-form.js';
import { Findings, WebhookAddress } from './facts.js';
import { GuidedSetup } from './guided-setup.js';
import { SetupSteps } from './steps.js';
import { type ChannelType, useChannelTypes, useConnections } from './types.js';

function Saved({ type, connection }: { type: ChannelType; connection: Verified }) {
  return (
    <Panel padded>
      <Note tone="good" role="status">
        The connection {connection.name} is saved{connection.teamName && `, for ${connection.teamName}`}.
      </Note>
      <Findings findings={connection.findings} />
      <WebhookAddress connection={connection} />
      {type.capabilities.linking && <Hint>Next, link your account, so that the agent answers you.</Hint>}
      <Group gap="xs">
        {type.capabilities.linking && <LinkAccount provider={type.type} />}
        <Button component={Link} href={`/connect/${connection.name}`} variant="default" autoFocus>
          View the connection
        </Button>
      </Group>
    </Panel>
  );
}

function Ways({ type }: { type: ChannelType }) {
  const [saved, setSaved] = useState<Verified>();
  if (saved) return <Saved type={type} connection={saved} />;
  const byHand = (
    <div className="beside">
      <Panel title="Before you connect" padded>
        <SetupSteps steps={type.setupSteps} />
      </Panel>
      <Panel title="Credentials" about="They are checked first, then stored sealed." padded>
        <ConnectionForm type={type} submit="Connect" onDone={setSaved} />
      </Panel>
    </div>
  );
  if (!type.app) return byHand;
  return (
    <Tabs defaultValue="hand" keepMounted={false}>
      <Tabs.List mb="lg">
        <Tabs.Tab value="hand">Paste credentials</Tabs.Tab>
        <Tabs.Tab value="guided">Create the app for me</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel value="hand">{byHand}</Tabs.Panel>
      <Tabs.Panel value="guided">
        <GuidedSetup type={type} onDone={setSaved} />
      </Tabs.Panel>
    </Tabs>
  );
}

export function NewConnectionPage({ type: id }: { type: string }) {
  const types = useChannelTypes();
  const connections = useConnections();
  const type = types.data?.items.find((each) => each.type === id);
  return (
    <Page title={`Connect ${type?.displayName ?? ''}`} back={{ to: '/connect', label: 'Connect' }}>
      <Loaded query={types}>
        {() =>
          type ? (
            <Loaded query={connections}>{() => <Ways type={type} />}</Loaded>
          ) : (
            <EmptyState title="There is no such platform" />
          )
        }
      </Loaded>
    </Page>
  );
}
