import { OPEN_TURN } from '../turns/states.js';

export const DIGEST_BATCH = 500;
/** Search looks at this many messages at a time, newest first, so a common word costs no more than a rare one. */
export const ERA = 16_384;
// A tsvector holds a megabyte.
const SEARCHED_CHARACTERS = 50_000;

/** A word that no text has, since it holds a space. */
export const eraWord = (workspace: string, era: string): string => `(${workspace} || ' ' || ${era})`;

/** What the agent said in a row `t` of turns. */
export const REPLY = `(
  SELECT string_agg(entry ->> 'text', ' ') FROM jsonb_array_elements(t.transcript) entry WHERE entry ->> 'role' = 'assistant')`;

/** Of a row `m` of messages and its turn `t`. */
export const WORDS = `array_to_tsvector(ARRAY[${eraWord('m.workspace_id', `m.seq / ${ERA}`)}]) || strip(to_tsvector('simple',
  searchable(concat_ws(' ', left(m.text, ${SEARCHED_CHARACTERS}), left(${REPLY}, ${SEARCHED_CHARACTERS})))))`;

const ADD_ACTIVITY = `
  INSERT INTO activity AS a (workspace_id, minute, received, answered, failed, timed, reply_ms, slowest_ms)
  SELECT workspace_id, date_trunc('minute', at), count(*) FILTER (WHERE what = 'received'), count(*) FILTER (WHERE what = 'answered'),
         count(*) FILTER (WHERE what = 'failed'), count(ms), coalesce(sum(ms), 0), coalesce(max(ms), 0)
  FROM (
    SELECT workspace_id, received_at AS at, 'received' AS what, NULL::float8 AS ms FROM read WHERE is_new
    UNION ALL
    SELECT workspace_id, finished_at, state, CASE
      WHEN state = 'answered' AND NOT retried AND NOT EXISTS (SELECT FROM approvals WHERE turn_id = read.id)
      THEN greatest(0, date_part('epoch', finished_at - received_at) * 1000) END
    FROM read WHERE state IN ('answered', 'failed') AND outcome IN ('accepted', 'outcome')
  ) happened
  WHERE EXISTS (SELECT FROM workspaces WHERE id = workspace_id) GROUP BY 1, 2
  ON CONFLICT (workspace_id, minute) DO UPDATE SET received = a.received + excluded.received,
    answered = a.answered + excluded.answered, failed = a.failed + excluded.failed, timed = a.timed + excluded.timed,
    reply_ms = a.reply_ms + excluded.reply_ms, slowest_ms = greatest(a.slowest_ms, excluded.slowest_ms)`;

export const LOCK_CURSOR = { name: 'lock-digest', text: 'SELECT FROM digest_cursor WHERE id FOR UPDATE' };

/** Takes in new messages up to $1, and those whose turn has ended since they were taken in. */
export const DIGEST = {
  name: 'digest',
  text: `
    WITH due AS (
      (SELECT id, true AS is_new FROM messages
       WHERE seq > (SELECT seq FROM digest_cursor WHERE id) AND seq <= $1::bigint ORDER BY seq LIMIT ${DIGEST_BATCH})
      UNION ALL
      (SELECT id, false FROM search_entries e
       WHERE awaits_reply AND (SELECT finished_at FROM turns WHERE id = e.id) IS NOT NULL ORDER BY seq LIMIT ${DIGEST_BATCH})
    ), read AS MATERIALIZED (
      SELECT due.is_new, m.id, m.seq, m.workspace_id, m.thread_id, m.connection, m.outcome, m.received_at,
             t.state, t.retried, t.finished_at, ${WORDS} AS words
      FROM due CROSS JOIN LATERAL (SELECT * FROM messages WHERE id = due.id LIMIT 1) m
        LEFT JOIN LATERAL (SELECT * FROM turns WHERE id = due.id LIMIT 1) t ON true
    ), entered AS (
      INSERT INTO search_entries (id, seq, words, awaits_reply) SELECT id, seq, words, coalesce(${OPEN_TURN}, false) FROM read
      ON CONFLICT (id) DO UPDATE SET words = excluded.words, awaits_reply = excluded.awaits_reply
    ), ranked AS (
      INSERT INTO recent_threads (id, workspace_id, connection, last_seq)
      SELECT DISTINCT ON (thread_id) thread_id, workspace_id, connection, seq FROM read
      WHERE is_new AND (SELECT true FROM threads WHERE id = thread_id) ORDER BY thread_id, seq DESC
      ON CONFLICT (id) DO UPDATE SET last_seq = excluded.last_seq
    ), counted AS (${ADD_ACTIVITY}
    ), moved AS (
      UPDATE digest_cursor SET seq = last.seq FROM (SELECT max(seq) AS seq FROM read WHERE is_new) last WHERE id AND last.seq IS NOT NULL
    ) SELECT count(*)::int AS count FROM read`,
};

export const NEWEST = {
  name: 'newest-message',
  text: `
    SELECT newest, newest > (SELECT seq FROM digest_cursor WHERE id) OR EXISTS (SELECT FROM search_entries WHERE awaits_reply) AS "isDue"
    FROM (SELECT coalesce(max(seq), 0) AS newest FROM messages) m`,
};

export const WRITERS = {
  name: 'message-writers',
  text: `
    SELECT virtualtransaction AS id FROM pg_locks
    WHERE relation = 'messages'::regclass AND mode = 'RowExclusiveLock'
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
};

export const NOTE_BACKLOG = {
  name: 'note-backlog',
  text: `
    INSERT INTO activity AS a (workspace_id, minute, backlog)
    SELECT workspace_id, date_trunc('minute', now()), count(*) FROM (
      SELECT workspace_id FROM turns WHERE ${OPEN_TURN} AND state <> 'waiting'
      UNION ALL SELECT workspace_id FROM deliveries WHERE finished_at IS NULL) work
    GROUP BY 1 HAVING EXISTS (SELECT FROM workspaces WHERE id = workspace_id)
    ON CONFLICT (workspace_id, minute) DO UPDATE SET backlog = excluded.backlog WHERE excluded.backlog > a.backlog`,
};
