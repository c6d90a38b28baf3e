import type { Database } from '../database.js';

/** Runs a statement that returns rows, with the usual planner. */
export type Sql = <Row>(text: string, ...values: unknown[]) => Promise<Row[]>;

/** The files of some messages: how many came with each, and the ids of those in its turn. */
export interface MessageFiles {
  id: string;
  attachments: number;
  files: string[];
}

export type RemoveFiles = (of: MessageFiles[]) => Promise<unknown>;

const TRANSACTION_MS = 10 * 60_000;

export async function inTransaction<T>(database: Database, work: (sql: Sql) => Promise<T>): Promise<T> {
  const prisma = await database.prisma();
  return prisma.$transaction((client) => work((text, ...values) => client.$queryRawUnsafe(text, ...values)), {
    timeout: TRANSACTION_MS,
    maxWait: 10_000,
  });
}

/** How many rows a DELETE or an UPDATE met. */
export async function changed(sql: Sql, statement: string, ...values: unknown[]): Promise<number> {
  const [row] = await sql<{ n: number }>(
    `WITH c AS (${statement} RETURNING 1) SELECT count(*)::int AS n FROM c`,
    ...values,
  );
  return row?.n ?? 0;
}

export async function idsOf(sql: Sql, select: string, ...values: unknown[]): Promise<string[]> {
  return (await sql<{ id: string }>(`SELECT id::text FROM (${select}) found (id)`, ...values)).map(({ id }) => id);
}

export function filesOf(sql: Sql, messageIds: string[]): Promise<MessageFiles[]> {
  return sql(
    `SELECT * FROM (
       SELECT m.id::text, coalesce(jsonb_array_length(m.attachments), 0) AS attachments,
              coalesce(jsonb_path_query_array(t.transcript, '$[*].files[*].id'), '[]') AS files
       FROM messages m LEFT JOIN turns t USING (id) WHERE m.id = ANY($1::uuid[])) each
     WHERE attachments > 0 OR files <> '[]'`,
    messageIds,
  );
}

/**
 * Deletes messages with their turns and their words in the search index. A platform may deliver a recent one again,
 * or a catch-up find it, so its id alone is kept for as long as that can happen.
 */
export async function deleteMessages(sql: Sql, ids: string[]): Promise<{ messages: number; turns: number }> {
  await changed(
    sql,
    `INSERT INTO nonces (id, workspace_id, expires_at)
     SELECT id, workspace_id, stored_at + interval '8 days' FROM messages
     WHERE id = ANY($1::uuid[]) AND stored_at > now() - interval '8 days' ON CONFLICT DO NOTHING`,
    ids,
  );
  const turns = await changed(sql, 'DELETE FROM turns WHERE id = ANY($1::uuid[])', ids);
  return { turns, messages: await changed(sql, 'DELETE FROM messages WHERE id = ANY($1::uuid[])', ids) };
}

/** The caller holds their locks. A thread's key may be a phone number, so it does not outlast its messages. */
export async function deleteEmptyThreads(sql: Sql, ids: string[]): Promise<number> {
  const empty = await idsOf(
    sql,
    'SELECT id FROM threads t WHERE id = ANY($1::uuid[]) AND NOT EXISTS (SELECT FROM messages WHERE thread_id = t.id)',
    ids,
  );
  for (const table of ['handoffs', 'web_conversations'])
    await changed(sql, `DELETE FROM ${table} WHERE thread_id = ANY($1::uuid[])`, empty);
  return changed(sql, 'DELETE FROM threads WHERE id = ANY($1::uuid[])', empty);
}

export function lockThreads(sql: Sql, ids: string[]): Promise<string[]> {
  return idsOf(sql, 'SELECT id FROM threads WHERE id = ANY($1::uuid[]) ORDER BY id FOR UPDATE', ids);
}
