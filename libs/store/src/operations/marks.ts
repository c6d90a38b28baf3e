import type { Database } from '../database.js';
import { OPEN_TURN } from '../turns/states.js';
import { FAILED } from './failed-work.js';

const markOf = (kind: string, columns: string, from: string, where = 'true') => `
  UNION ALL SELECT '${kind}', sum(hashtext(concat(${columns})))::text FROM ${from} WHERE workspace_id = $1 AND ${where}`;

const MARKS = {
  name: 'read-marks',
  text: `
    SELECT key, string_agg(mark, ' ' ORDER BY mark) AS mark, (SELECT coalesce(max(seq), 0) FROM messages) AS newest FROM (
      SELECT thread_id::text AS key, sum(hashtext(mark))::text AS mark FROM (
        SELECT thread_id, seq::text AS mark
        FROM (SELECT * FROM messages WHERE seq > $2::bigint ORDER BY seq DESC LIMIT 10000) m WHERE workspace_id = $1
        UNION ALL SELECT thread_id, concat(id, state, pg_column_size(transcript)) FROM turns WHERE ${OPEN_TURN} AND workspace_id = $1
        UNION ALL SELECT thread_id, concat(id, error) FROM deliveries WHERE finished_at IS NULL AND workspace_id = $1
      ) moving GROUP BY thread_id
      ${markOf('approvals', 'id, revision', 'approvals', 'outcome IS NULL')}
      ${markOf('failed', 'seq', 'turns', FAILED)}
      ${markOf('failed', 'seq', 'deliveries', FAILED)}
      ${markOf('failed', 'id', 'set_aside_events')}
      ${markOf('connections', 'name, revision', 'connections')}
      ${markOf('connections', 'connection, state, last_error, send_error, refused, last_event_at', 'connection_states')}
      ${markOf('links', 'realm, sender_id, user_id', 'links')}
      ${markOf('members', 'id, name, email, role', 'users')}
      ${markOf('tickets', 'number, updated_at', 'tickets')}
    ) marks GROUP BY key`,
};

export interface Marks {
  /** By a kind of thing, or by the id of a thread that is moving. A mark changes when what it stands for does. */
  marks: Map<string, string | null>;
  newest: string;
}

/** @param since a thread with a message after this one counts as moving */
export async function readMarks(database: Database, workspace: string, since?: string): Promise<Marks> {
  const rows = await database.query<{ key: string; mark: string | null; newest: string }>(MARKS, workspace, since);
  return { marks: new Map(rows.map(({ key, mark }) => [key, mark])), newest: rows[0]?.newest ?? '0' };
}
