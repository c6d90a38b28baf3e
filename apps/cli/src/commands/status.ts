import { statusOf } from '@gatehouse/connections';
import { PARTITION_LEASES } from '@gatehouse/orchestrator';
import { readBacklog, readLastFailures } from '@gatehouse/store';
import { attachTo } from '../hosting/running-bot.js';
import { table } from '../table.js';

type Attached = Awaited<ReturnType<typeof attachTo>>;

async function connectionsOf(attached: Attached) {
  const statuses = await statusOf(attached.desk.connections.all(), attached);
  return statuses.map(({ connection: { name, config }, ...status }) => ({ name, type: config.type, ...status }));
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
