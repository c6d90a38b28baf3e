import { toCleanJson } from '@gatehouse/core';

/** A holder's right to write to a row. Every claim raises the attempt, which voids all earlier ones. */
export interface Claim {
  id: string;
  attempt: number;
}

/**
 * The parameters of a batched update: $1 the ids, $2 each row's values by id. A statement reads those with `VALUES_OF_ROW`,
 * and so has no join that the planner could turn around.
 */
export function byId(rows: Claim[]): [string[], string] {
  // A stale attempt may share a batch with its successor, which must win.
  const latestLast = rows.toSorted((a, b) => a.attempt - b.attempt);
  return [rows.map(({ id }) => id), toCleanJson(Object.fromEntries(latestLast.map((row) => [row.id, row])))];
}

export const VALUES_OF_ROW = `($2::jsonb -> id::text)`;
export const STILL_CLAIMED = `id = ANY($1::uuid[]) AND attempt = (${VALUES_OF_ROW} ->> 'attempt')::int`;

/** After Postgres itself was away, holders get time to renew before their claims count as expired. */
export const expired = (column: string): string =>
  `greatest(${column}, pg_postmaster_start_time() + interval '5 seconds') < now()`;

export const SWEEP_PAGE = 2000;
export const BEFORE_EVERY_ID = '00000000-0000-0000-0000-000000000000';

export interface SweepPage<Found> {
  found: Found[];
  /** Where the next page starts. Absent after the last. */
  next?: string;
}

/**
 * Looks at the oldest unfinished row of each thread, one page of threads after $1.
 * It steps from thread to thread, so a long queue in one costs nothing.
 */
export function sweepSql({ table, open, due, found }: Record<'table' | 'open' | 'due' | 'found', string>): string {
  const headAfter = (thread: string) => `
    SELECT thread_id, ${due} AS due, ${found} AS found FROM ${table}
    WHERE ${open} AND thread_id > ${thread} ORDER BY thread_id, seq LIMIT 1`;
  return `
    WITH RECURSIVE heads AS (
      (${headAfter('$1::uuid')})
      UNION ALL SELECT following.* FROM heads, LATERAL (${headAfter('heads.thread_id')}) following
    ), page AS (SELECT * FROM heads LIMIT ${SWEEP_PAGE})
    SELECT coalesce(json_agg(found) FILTER (WHERE due), '[]') AS found, (array_agg(thread_id))[${SWEEP_PAGE}] AS next FROM page`;
}

export function pageOf<Found>([row]: { found: Found[]; next: string | null }[]): SweepPage<Found> {
  return { found: row?.found ?? [], next: row?.next ?? undefined };
}

/** Long text counts for more in a batch, which bounds the size of a statement. */
export const weightOf = (...texts: string[]): number => 1 + (texts.reduce((sum, text) => sum + text.length, 0) >> 14);
