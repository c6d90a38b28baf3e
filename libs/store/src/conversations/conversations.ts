import type { Address, Entry, Sender } from '@gatehouse/core';
import type { Database } from '../database.js';
import type { Digest } from '../digest/digest.js';
import { below, paged, type Paging } from '../paging.js';

export interface Conversation {
  id: string;
  connection: string;
  key: string;
  isGroup: boolean;
  createdAt: Date;
  /** The start of its first message. */
  title: string;
  lastSeq: bigint;
  lastText: string;
  lastSender: Sender;
  lastAt: Date;
}

const EXCERPT = 200;

/** Threads, as people read them. */
export class Conversations {
  constructor(
    private readonly database: Database,
    private readonly digest: Digest,
  ) {}

  /** The one that was written in last comes first. */
  async list(workspaceId: string, filter: Paging & { connection?: string; id?: string }) {
    const prisma = await this.database.prisma();
    const { connection = null, id = null, after = null, limit } = filter;
    if (!id) await this.digest.freshen();
    const rows = await prisma.$queryRaw<Conversation[]>`
      WITH ranked AS (
        (SELECT id, last_seq AS seq FROM recent_threads
         WHERE ${id}::uuid IS NULL AND workspace_id = ${workspaceId} AND (${connection}::text IS NULL OR connection = ${connection})
           AND (${after}::bigint IS NULL OR last_seq < ${after}::bigint)
         ORDER BY last_seq DESC LIMIT ${limit + 1})
        UNION ALL (SELECT thread_id, seq FROM messages WHERE thread_id = ${id}::uuid ORDER BY thread_id DESC, seq DESC LIMIT 1)
      ), page AS (SELECT t.*, seq FROM ranked JOIN threads t USING (id) WHERE workspace_id = ${workspaceId})
      SELECT page.id, page.connection, key, is_group AS "isGroup", created_at AS "createdAt", page.seq AS "lastSeq",
        (SELECT left(text, ${EXCERPT}::int) FROM messages WHERE thread_id = page.id ORDER BY seq LIMIT 1) AS title,
        left(m.text, ${EXCERPT}::int) AS "lastText", m.sender AS "lastSender", m.received_at AS "lastAt"
      FROM page JOIN messages m ON m.thread_id = page.id AND m.seq = page.seq ORDER BY page.seq DESC`;
    return paged(rows, filter, ({ lastSeq }) => lastSeq);
  }

  async find(workspaceId: string, id: string): Promise<Conversation | undefined> {
    return (await this.list(workspaceId, { id, limit: 1 })).items[0];
  }

  /** Messages, newest first, each with its turn and with what was sent because of it. */
  async transcript(threadId: string, paging: Paging) {
    const prisma = await this.database.prisma();
    const rows = await prisma.message.findMany({
      where: { threadId, seq: below(paging) },
      orderBy: { seq: 'desc' },
      take: paging.limit + 1,
    });
    const { items, next } = paged(rows, paging, ({ seq }) => seq);
    const ids = items.map(({ id }) => id);
    // Each half has an index.
    const sinceOldest = [{ finishedAt: null }, { finishedAt: { gte: items.at(-1)?.storedAt ?? new Date() } }];
    const [turns, deliveries] = await Promise.all([
      prisma.turn.findMany({ where: { id: { in: ids } } }),
      prisma.delivery.findMany({
        where: { threadId, messageId: { in: ids }, OR: sinceOldest },
        orderBy: { seq: 'asc' },
      }),
    ]);
    const messages = items.map((message) => {
      const turn = turns.find(({ id }) => id === message.id);
      return {
        ...message,
        sender: message.sender as unknown as Sender,
        turn: turn && { ...turn, transcript: (turn.transcript ?? []) as unknown as Entry[] },
        deliveries: deliveries.filter(({ messageId }) => messageId === message.id),
      };
    });
    return { items: messages, next };
  }

  /** Where the thread's last question was answered. Nothing where a caller waited for it, and after an import. */
  async addressOf(threadId: string): Promise<Address | undefined> {
    const prisma = await this.database.prisma();
    const last = await prisma.message.findFirst({
      where: { threadId, outcome: { in: ['accepted', 'paused'] } },
      orderBy: { seq: 'desc' },
    });
    return last && !last.caller && Object.keys(last.replyTo ?? {}).length > 0 ? (last.replyTo as Address) : undefined;
  }
}
