import type { Database } from './database.js';

const stale = (table: string, where: string) => `
  DELETE FROM ${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${table} WHERE ${where} LIMIT 5000 FOR UPDATE SKIP LOCKED)) RETURNING 1`;

// A closed draft stays for as long as its final answer may be retried.
const PRUNE = {
  name: 'prune',
  text: `
    WITH notes AS (${stale('channel_notes', 'expires_at < now()')}),
         drafts AS (${stale('drafts', `closed_at < now() - interval '2 days'`)})
    SELECT FROM (SELECT FROM notes UNION ALL SELECT FROM drafts) gone LIMIT 1`,
};

/** Deletes some of the rows that only served work in hand. False when there was none left. */
export async function prune(database: Database): Promise<boolean> {
  return (await database.query(PRUNE)).length > 0;
}
