import type { Database } from '../database.js';

export interface ActivityPoint {
  at: Date;
  received: number;
  answered: number;
  failed: number;
  backlog: number;
  meanReplyMs: number | null;
  slowestReplyMs: number | null;
}

/** The last `steps` spans of `minutes` each, oldest first. The last is still under way. */
export async function readActivity(
  database: Database,
  workspace: string,
  { minutes, steps }: { minutes: number; steps: number },
): Promise<ActivityPoint[]> {
  const prisma = await database.prisma();
  return prisma.$queryRaw`
    SELECT at, span.*
    FROM make_interval(mins => ${minutes}::int) step, generate_series(${steps - 1}::int, 0, -1) back,
      LATERAL (SELECT to_timestamp(floor(date_part('epoch', now()) / 60 / ${minutes}::int) * 60 * ${minutes}::int) - back * step AS at) start,
      LATERAL (
        SELECT coalesce(sum(received), 0)::int AS received, coalesce(sum(answered), 0)::int AS answered,
          coalesce(sum(failed), 0)::int AS failed, coalesce(max(backlog), 0) AS backlog,
          round(sum(reply_ms) / nullif(sum(timed), 0)) AS "meanReplyMs", round(max(slowest_ms) FILTER (WHERE timed > 0)) AS "slowestReplyMs"
        FROM activity WHERE workspace_id = ${workspace} AND minute >= at AND minute < at + step) span
    ORDER BY at`;
}
