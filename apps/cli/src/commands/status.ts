import { leaseGroupOf } from '@gatehouse/connections';
import { PARTITION_LEASES } from '@gatehouse/orchestrator';
import { readBacklog, readLastFailures } from '@gatehouse/store';
import { connectionStateOf } from '../hosting/connection-state.js';
import { attachTo } from '../hosting/running-bot.js';
import { table } from '../table.js';

type Attached = Awaited<ReturnType<typeof attachTo>>;

async function connectionsOf({ desk, store, coordination }: Attached) {
  const states = await store.connectionStates.list();
  return Promise.all(
    desk.connections.all().map(async (each) => {
      const {
        name,
        config: { type },
        isLeased,
      } = each;
      const row = states.find(({ connection }) => connection === name);
      const holder = isLeased ? ((await coordination.leases.holders(leaseGroupOf(type)))[name] ?? null) : null;
      return {
        name,
        type,
        state: connectionStateOf(each, row, holder !== null),
        holder,
        lastError: row?.lastError ?? row?.sendError ?? null,
        connectedAt: row?.connectedAt ?? null,
        lastEventAt: row?.lastEventAt ?? null,
        tasks: (holder ? (row?.tasks ?? []) : []) as string[],
        refused: (row?.refused ?? {}) as Record<string, string>,
      };
    }),
  );
}

async function gather(attached: Attached) {
  const { bot, bus, store, coordination } = attached;
  const [connections, holders, inbound, backlog, failures] = await Promise.all([
    connectionsOf(attached),
    coordination.leases.holders(PARTITION_LEASES),
    bus.backlog(),
    readBacklog(store.database),
    readLastFailures(store.database),
  ]);
  return {
    name: bot.agent.name,
    connections,
    exposures: [...bot.exposures.values()].map(({ name, exposes, path }) => ({ name, exposes, path })),
    partitions: bus.partitions.map((partition) => ({ partition, holder: holders[partition] ?? null })),
    backlog: { inbound, ...backlog },
    failures,
  };
}

function describe(report: Awaited<ReturnType<typeof gather>>): string {
  const { name, connections, exposures, partitions, backlog, failures } = report;
  const { inbound, turns, oldestTurnAt, deliveries, setAsideEvents } = backlog;
  const holders = Map.groupBy(partitions, ({ holder }) => holder ?? 'nobody: no orchestrator runs');
  const oldest = oldestTurnAt ? `; the oldest since ${oldestTurnAt.toISOString()}` : '';
  return [
    name,
    table(
      ['Connection', 'Type', 'State', 'Holder', 'Last event', 'Error'],
      connections.map((each) => [
        each.name,
        each.type,
        each.state,
        each.holder ?? '-',
        each.lastEventAt?.toISOString() ?? '-',
        each.lastError ?? '',
      ]),
    ),
    table(
      ['Connection', 'Goes without', 'Because'],
      connections.flatMap((each) => Object.entries(each.refused).map((refusal) => [each.name, ...refusal])),
    ),
    table(
      ['Task', 'Holder'],
      connections.flatMap((each) => each.tasks.map((task) => [task, each.holder ?? ''])),
    ),
    table(
      ['Exposure', 'Kind', 'Path'],
      exposures.map((each) => [each.name, each.exposes, each.path]),
    ),
    table(
      ['Partitions', 'Holder'],
      [...holders].map(([holder, held]) => [String(held.length), holder]),
    ),
    table(
      ['Backlog', ''],
      [
        ['Inbound', `${inbound} in NATS, ${setAsideEvents} set aside`],
        ['Turns', `${turns.queued} queued, ${turns.running} running, ${turns.waiting} waiting${oldest}`],
        ['Replies', `${deliveries.unsent} unsent, ${deliveries.failed} failed, ${deliveries.repeats} possible repeats`],
      ],
    ),
    table(
      ['Failed reply', 'Connection', 'How', 'Because'],
      failures.map((each) => [
        each.at?.toISOString() ?? '-',
        each.connection,
        each.bounced ? 'bounced' : 'given up',
        each.reason,
      ]),
    ),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export async function status(folder: string, { json }: { json?: boolean }): Promise<void> {
  await using attached = await attachTo(folder);
  const report = await gather(attached);
  console.log(json ? JSON.stringify(report) : describe(report));
}
