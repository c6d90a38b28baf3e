import { Box, Button, Group, NativeSelect, Stack, Text } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';
import { Link } from 'wouter';
import { EmptyState, Loaded } from '../../shared/states.js';
import { ConnectionState, identityOf, Troubles } from '../connect/facts.js';
import { type Connection, useConnections } from '../connect/types.js';
import { useIsAtLeast, useSession } from '../shell/session.js';
import { Fact, Hint, Page, Panel } from '../ui/layout.js';
import { Initials, When } from '../ui/marks.js';
import { useSearchParam } from '../ui/search-param.js';
import { Figures, RANGES } from './figures.js';
import classes from './overview.module.css';

function Health({ connection }: { connection: Connection }) {
  const { name, displayName, state, holder, lastEventAt } = connection;
  return (
    <Link href={`/connect/${name}`} className={`row ${classes.health}`}>
      <Group gap="sm" wrap="nowrap">
        <Initials name={displayName} square />
        <Box miw={0}>
          <Text size="sm" fw={500} truncate>
            {name}
          </Text>
          <Hint>{identityOf(connection)}</Hint>
        </Box>
      </Group>
      <Fact label="Lease holder">{holder ?? 'None'}</Fact>
      <Fact label="Last message">{lastEventAt ? <When time={lastEventAt} /> : 'None yet'}</Fact>
      <div className={classes.state}>
        <ConnectionState state={state} />
      </div>
      <Stack gap={6} className={classes.troubles}>
        <Troubles connection={connection} />
      </Stack>
    </Link>
  );
}

export function OverviewPage() {
  const { workspace } = useSession();
  const isAtLeast = useIsAtLeast();
  const connections = useConnections();
  const [chosen, choose] = useSearchParam('range');
  const { value: range } = RANGES.find(({ value }) => value === chosen) ?? RANGES[1];
  const connect = isAtLeast('admin') && (
    <Button component={Link} href="/connect" variant="default" size="xs">
      Connect a platform
    </Button>
  );
  const period = isAtLeast('viewer') && (
    <NativeSelect aria-label="Period" data={RANGES} value={range} onChange={({ target }) => choose(target.value)} />
  );
  return (
    <Page title="Overview" about={`How ${workspace.agentName} is doing, on every platform.`} actions={period}>
      {isAtLeast('viewer') && <Figures range={range} />}
      <Panel title="Connections" actions={connect}>
        <Loaded query={connections}>
          {({ items }) =>
            items.length === 0 ? (
              <EmptyState title="Nothing is connected yet" icon={<IconPlugConnected size={22} />}>
                Once a platform is connected, its state and any trouble show here.
              </EmptyState>
            ) : (
              items.map((connection) => <Health key={connection.name} connection={connection} />)
            )
          }
        </Loaded>
      </Panel>
    </Page>
  );
}
