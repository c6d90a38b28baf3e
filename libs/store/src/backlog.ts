import type { Database } from './database.js';

const FAILURES_SHOWN = 10;

export interface Backlog {
  turns: { queued: number; running: number; waiting: number };
  oldestTurnAt: Date | null;
  deliveries: { unsent: number; failed: number; repeats: number };
  setAsideEvents: number;
}

export async function readBacklog(database: Database, workspaceId?: string): Promise<Backlog> {
  const { turn, delivery, setAsideEvent } = await database.prisma();
  const [open, unsent, failed, repeated, setAsideEvents] = await Promise.all([
    turn.groupBy({
      by: 'state',
      where: { workspaceId, state: { in: ['queued', 'running', 'waiting'] } },
      _count: true,
      _min: { createdAt: true },
    }),
    delivery.count({ where: { workspaceId, finishedAt: null } }),
    delivery.count({ where: { workspaceId, state: 'failed', dropped: false } }),
    delivery.aggregate({ where: { workspaceId, repeats: { gt: 0 } }, _sum: { repeats: true } }),
    setAsideEvent.count({ where: { workspaceId } }),
  ]);
  const count = (state: string) => open.find((group) => group.state === state)?._count ?? 0;
  const [oldestTurnAt = null] = open.flatMap((group) => group._min.createdAt ?? []).sort((a, b) => +a - +b);
  return {
    turns: { queued: count('queued'), running: count('running'), waiting: count('waiting') },
    oldestTurnAt,
    deliveries: { unsent, failed, repeats: repeated._sum.repeats ?? 0 },
    setAsideEvents,
  };
}

/** The replies that were last given up, or that a platform took and then bounced. The newest is first. */
export async function readLastFailures(database: Database) {
  const { delivery } = await database.prisma();
  const failures = await delivery.findMany({
    where: { state: 'failed' },
    select: { id: true, connection: true, finishedAt: true, bounced: true, error: true },
    orderBy: { finishedAt: 'desc' },
    take: FAILURES_SHOWN,
  });
  return failures.map(({ finishedAt, error, ...failure }) => ({ ...failure, at: finishedAt, reason: error ?? '' }));
}
