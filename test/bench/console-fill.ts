import { ERA } from '../../libs/store/src/digest/statements.js';

const idOf = (table: number, number: string) =>
  `(lpad(to_hex(${number}), 8, '0') || '00008000800000000000000${table}')::uuid`;
const THREAD = idOf(1, 'thread');
const MESSAGE = idOf(2, 'n');

/**
 * Statements that fill the workspace `default` with a month of answered messages, and with what the digest makes of them.
 * Every tenth is in one long thread, and the rest in threads of about ten. One in a thousand has failed.
 * Those of one list can run at once.
 */
export function fillings(messages: number): string[][] {
  const threads = Math.ceil(messages / 10);
  const rows = `(
    SELECT n, CASE WHEN n % 10 = 5 THEN 0 ELSE (n - 1) / 10 END AS thread, now() - (${messages} - n) * (interval '30 days' / ${messages}) AS at,
      concat_ws(' ', 'where is my order', 'n' || n, 'topic' || n % 997, CASE n % 2 WHEN 0 THEN 'even' ELSE 'odd' END,
        CASE WHEN n < ${messages} / 3 THEN 'ancient' END) AS question, 'it left the warehouse today' AS answer
    FROM generate_series(1, ${messages}) n) r`;
  const some = (count: number) => `generate_series(1, ${count}) n`;
  return [
    [
      `INSERT INTO threads (id, workspace_id, connection, key, is_group)
       SELECT ${THREAD}, 'default', 'mock', thread, false FROM generate_series(0, ${threads - 1}) thread`,
      `INSERT INTO messages (id, workspace_id, thread_id, connection, platform_id, sender, in_group, text, reply_to, outcome, received_at, stored_at)
       SELECT ${MESSAGE}, 'default', ${THREAD}, 'mock', n, '{"id": "a", "name": "A"}', false, question, '{"to": "a"}', 'accepted', at, at FROM ${rows}`,
      `INSERT INTO turns (id, workspace_id, thread_id, sender_id, steers, state, transcript, history_tokens, created_at, started_at, finished_at)
       SELECT ${MESSAGE}, 'default', ${THREAD}, 'a', false, CASE WHEN n % 1000 = 0 THEN 'failed' ELSE 'answered' END,
         format('[{"role": "user", "text": "%s"}, {"role": "assistant", "text": "%s"}]', question, answer)::jsonb, 20, at, at, at FROM ${rows}`,
      `INSERT INTO deliveries (id, workspace_id, thread_id, message_id, connection, kind, address, text, state, created_at, finished_at)
       SELECT ${MESSAGE}, 'default', ${THREAD}, ${MESSAGE}, 'mock', 'reply', '{}', answer,
         CASE WHEN n % 1000 = 1 THEN 'failed' ELSE 'sent' END, at, at FROM ${rows}`,
      `INSERT INTO audit (workspace_id, actor, actor_name, action, subject) SELECT 'default', 'user:' || n % 50, 'A', 'action' || n % 20, n FROM ${some(threads)}`,
      `INSERT INTO tickets (workspace_id, number, title, description, reporter, reporter_name) SELECT 'default', n, n, '', 'a', 'A' FROM ${some(Math.ceil(threads / 10))}`,
      `INSERT INTO users (workspace_id, name, role) SELECT 'default', n, 'member' FROM ${some(1000)}`,
      `INSERT INTO activity (workspace_id, minute, received, answered, timed, reply_ms, slowest_ms)
       SELECT 'default', date_trunc('minute', now()) - n * interval '1 minute', 23, 23, 23, 23000, 2000 FROM ${some(43_200)}`,
    ],
    [
      // Built afterwards and not row by row, which is many times quicker. The indexes and the key are the migration's.
      `DO $$ DECLARE words text := pg_get_indexdef('search_by_words'::regclass); BEGIN
         DROP INDEX search_by_words; ALTER TABLE search_entries DROP CONSTRAINT search_entries_id_fkey;
         INSERT INTO search_entries SELECT ${MESSAGE}, n,
           array_to_tsvector(string_to_array(question || ' ' || answer, ' ') || ('default ' || n / ${ERA})), false FROM ${rows};
         EXECUTE words; ALTER TABLE search_entries ADD FOREIGN KEY (id) REFERENCES messages (id) ON DELETE CASCADE NOT VALID;
       END $$`,
      `INSERT INTO recent_threads SELECT thread_id, 'default', 'mock', max(seq) FROM messages GROUP BY 1`,
      `UPDATE digest_cursor SET seq = ${messages}`,
    ],
    ['ANALYZE'],
  ];
}

export const LONG_THREAD = '00000000-0000-8000-8000-000000000001';
export const EARLY_MESSAGE = '00000005-0000-8000-8000-000000000002';
