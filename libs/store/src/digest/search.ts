import type { Sender } from '@gatehouse/core';
import type { Database } from '../database.js';
import { type Page, paged, type Paging } from '../paging.js';
import { ERA, eraWord, REPLY } from './statements.js';

export interface Hit {
  id: string;
  seq: bigint;
  threadId: string;
  connection: string;
  sender: Sender;
  text: string;
  reply: string;
  receivedAt: Date;
}

const SEARCH = `
  WITH hits AS (
    SELECT hit.* FROM generate_series(least($3::bigint, (SELECT seq FROM digest_cursor WHERE id)) / ${ERA}, 0, -1) era, LATERAL (
      SELECT id, seq FROM search_entries
      WHERE words @@ (plainto_tsquery('simple', searchable($2)) && quote_literal(${eraWord('$1::text', 'era')})::tsquery)
        AND ($3::bigint IS NULL OR seq < $3::bigint)
      ORDER BY seq DESC LIMIT $4::int) hit
    WHERE numnode(plainto_tsquery('simple', searchable($2))) > 0 LIMIT $4::int)
  SELECT m.id, m.seq, m.thread_id AS "threadId", m.connection, m.sender, m.text, m.received_at AS "receivedAt",
         coalesce((SELECT ${REPLY} FROM turns t WHERE t.id = m.id), '') AS reply
  FROM hits, LATERAL (SELECT * FROM messages WHERE id = hits.id LIMIT 1) m WHERE m.workspace_id = $1 ORDER BY hits.seq DESC`;

/** Messages that have every word, in their text or their reply, newest first. */
export async function search(database: Database, workspace: string, words: string, paging: Paging): Promise<Page<Hit>> {
  const prisma = await database.prisma();
  const [, hits] = await prisma.$transaction([
    prisma.$queryRaw`SELECT set_config('jit', 'off', true), set_config('enable_seqscan', 'off', true)`,
    prisma.$queryRawUnsafe<Hit[]>(SEARCH, workspace, words, paging.after ?? null, paging.limit + 1),
  ]);
  return paged(hits, paging, ({ seq }) => seq);
}
