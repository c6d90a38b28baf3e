import { Group, SimpleGrid, Text, Title } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';
import { Link } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import { useIsAtLeast } from '../shell/session.js';
import { words } from '../ui/format.js';
import { Hint, Page, Panel, Row } from '../ui/layout.js';
import { Initials } from '../ui/marks.js';
import { ConnectionState, identityOf } from './facts.js';
import { type ChannelType, useChannelTypes, useConnections } from './types.js';

function abilitiesOf({ capabilities }: ChannelType): string {
  const abilities = ['streaming', 'buttons', 'files'].filter((name) => capabilities[name]);
  return words(['text', ...abilities].join(', '));
}

function Platforms() {
  return (
    <Loaded query={useChannelTypes()}>
      {({ items }) => (
        <SimpleGrid cols={{ base: 1, xs: 2, lg: 3 }} spacing="sm">
          {items.map((type) => (
            <Link key={type.type} href={`/connect/new/${type.type}`} className="panel tile">
              <Group wrap="nowrap" gap="sm">
                <Initials name={type.displayName} square size={36} />
                <div>
                  <Text size="sm" fw={500}>
                    {type.displayName}
                  </Text>
                  <Hint>{abilitiesOf(type)}</Hint>
                </div>
              </Group>
            </Link>
          ))}
        </SimpleGrid>
      )}
    </Loaded>
  );
}

export function ConnectPage() {
  const connections = useConnections();
  const isAdmin = useIsAtLeast()('admin');
  return (
    <Page title="Connect" about="The places where people reach the agent.">
      <Panel title="Connections">
        <Loaded query={connections}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState title="Nothing is connected yet" icon={<IconPlugConnected size={22} />}>
                {isAdmin ? 'Pick a platform below.' : 'An admin can connect a platform.'}
              </EmptyState>
            ) : (
              items.map((each) => (
                <Row
                  key={each.name}
                  to={`/connect/${each.name}`}
                  icon={<Initials name={each.displayName} square />}
                  title={each.name}
                  detail={identityOf(each) + (each.readOnly ? " · in the bot's folder" : '')}
                >
                  <ConnectionState state={each.state} />
                </Row>
              ))
            )
          }
        </Loaded>
      </Panel>
      {isAdmin && (
        <>
          <Title order={2} fz={14} mt="xs" mb={-8}>
            Add a connection
          </Title>
          <Platforms />
        </>
      )}
    </Page>
  );
}
