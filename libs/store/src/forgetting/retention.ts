import type { Database } from '../database.js';
import { OPEN_TURN } from '../turns/states.js';
import { TODAY } from '../usage/budgets.js';
import {
  changed,
  deleteEmptyThreads,
  deleteMessages,
  filesOf,
  inTransaction,
  lockThreads,
  type RemoveFiles,
  type Sql,
} from './rows.js';

const BATCH = 1000;
const CUTOFF = `now() - $1::float8 * interval '1 millisecond'`;

const deleteSome = (sql: Sql, table: string, where: string, keepMs: number) =>
  changed(
    sql,
    `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${table} r WHERE ${where} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED))`,
    keepMs,
  );

// Whatever is unfinished keeps the message that it came from, and a thread that staff hold keeps all.
const EXPIRED_MESSAGES = `
  SELECT id::text, thread_id::text AS "threadId" FROM messages m
  WHERE stored_at < ${CUTOFF}
    AND NOT EXISTS (SELECT FROM turns WHERE thread_id = m.thread_id AND ${OPEN_TURN} AND id = m.id)
    AND NOT EXISTS (SELECT FROM deliveries WHERE finished_at IS NULL AND message_id = m.id)
    AND NOT EXISTS (SELECT FROM approvals WHERE outcome IS NULL AND turn_id = m.id)
    AND NOT EXISTS (SELECT FROM handoffs WHERE thread_id = m.thread_id)
  ORDER BY seq LIMIT ${BATCH}`;

const EXPIRED: Record<string, string> = {
  deliveries: `finished_at IS NOT NULL AND NOT EXISTS (SELECT FROM messages WHERE id = r.message_id) AND created_at < ${CUTOFF}`,
  approvals: `outcome IS NOT NULL AND NOT EXISTS (SELECT FROM messages WHERE id = r.turn_id) AND closed_at < ${CUTOFF}`,
  daily_tokens: `NOT is_total AND day < ${TODAY} AND day < ((${CUTOFF}) AT TIME ZONE 'utc')::date`,
};

/** Each call deletes one batch of what is older than `keepMs`, and is false once there is no more. */
export class Retention {
  constructor(private readonly database: Database) {}

  expireMessages(keepMs: number, removeFiles: RemoveFiles): Promise<boolean> {
    return inTransaction(this.database, async (sql) => {
      const [turn] = await sql<{ isOurs: boolean }>(
        `SELECT pg_try_advisory_xact_lock(hashtext('gatehouse.retention')) AS "isOurs"`,
      );
      if (!turn?.isOurs) return false;
      const expired = await sql<{ id: string; threadId: string }>(EXPIRED_MESSAGES, keepMs);
      const ids = expired.map(({ id }) => id);
      await removeFiles(await filesOf(sql, ids));
      const threads = await lockThreads(
        sql,
        expired.map(({ threadId }) => threadId),
      );
      await deleteMessages(sql, ids);
      await deleteEmptyThreads(sql, threads);
      return ids.length === BATCH;
    });
  }

  /** What followed from messages that are gone. */
  expireRemains(keepMs: number): Promise<boolean> {
    return inTransaction(this.database, async (sql) => {
      const counts = [];
      for (const [table, where] of Object.entries(EXPIRED)) counts.push(await deleteSome(sql, table, where, keepMs));
      return counts.includes(BATCH);
    });
  }

  expireAudit(keepMs: number): Promise<boolean> {
    return inTransaction(
      this.database,
      async (sql) => (await deleteSome(sql, 'audit', `created_at < ${CUTOFF}`, keepMs)) === BATCH,
    );
  }
}
