import type { Database } from './database.js';
import { OPEN_TURN } from './turns/states.js';

/** Unfinished rows that one reading looks at. Thread ids are hashes, so the first so many are a fair sample. */
const MOST_ROWS = 10_000;

export interface OpenWork {
  turns: { queued: number; running: number; waiting: number; threads: number; oldestSeconds: number };
  deliveries: { connection: string; unsent: number; threads: number; oldestSeconds: number }[];
}

const age = (since: string) => `coalesce(extract(epoch FROM now() - ${since}), 0)::float8 AS "oldestSeconds"`;

// A thread that waits for a person's decision is not ours to move, nor is what queues behind that.
const TURNS = {
  name: 'open-turns',
  text: `
    SELECT coalesce(sum(queued), 0)::int AS queued, coalesce(sum(running), 0)::int AS running,
           coalesce(sum(waiting), 0)::int AS waiting, count(*) FILTER (WHERE NOT held)::int AS threads,
           ${age('min(since) FILTER (WHERE NOT held)')}
    FROM (
      SELECT count(*) FILTER (WHERE state = 'queued') AS queued, count(*) FILTER (WHERE state = 'running') AS running,
             count(*) FILTER (WHERE state = 'waiting') AS waiting, min(created_at) AS since,
             bool_or(state = 'waiting' AND NOT (nudged OR interrupted)) AS held
      FROM (SELECT thread_id, state, created_at, nudged, interrupted FROM turns
            WHERE ${OPEN_TURN} ORDER BY thread_id, seq LIMIT ${MOST_ROWS}) unfinished
      GROUP BY thread_id) threads`,
};

// More replicas do nothing for a thread that waits out a rate limit or a retry. A parked one waits for its person.
const DELIVERIES = {
  name: 'open-deliveries',
  text: `
    SELECT connection, sum(unsent)::int AS unsent, count(*) FILTER (WHERE is_due)::int AS threads,
           ${age('min(since) FILTER (WHERE NOT is_parked)')}
    FROM (
      SELECT connection, count(*) AS unsent, min(created_at) AS since, bool_or(part ? 'parkedAt') AS is_parked,
             bool_and(state = 'sending' OR due_at <= now()) AS is_due
      FROM (SELECT connection, thread_id, state, created_at, due_at, part FROM deliveries
            WHERE finished_at IS NULL ORDER BY thread_id, seq LIMIT ${MOST_ROWS}) unfinished
      GROUP BY connection, thread_id) threads
    GROUP BY connection`,
};

/** For gauges. It reads only the indexes of unfinished rows, so its cost does not grow with the tables. */
export async function readOpenWork({ query }: Database): Promise<OpenWork> {
  const [[turns], deliveries] = await Promise.all([
    query<OpenWork['turns']>(TURNS),
    query<OpenWork['deliveries'][number]>(DELIVERIES),
  ]);
  return { turns: turns as OpenWork['turns'], deliveries };
}
