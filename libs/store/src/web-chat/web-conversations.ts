import { cleanText } from '@gatehouse/core';
import type { Database } from '../database.js';

const MAX_LISTED = 500;

/** One person on one page. */
export interface WebOwner {
  connection: string;
  owner: string;
}

export interface WebConversation extends WebOwner {
  threadId: string;
  key: string;
}

const TOUCH = {
  name: 'touch-web-conversation',
  text: `
    INSERT INTO web_conversations AS c (thread_id, connection, owner, key, title) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (thread_id) DO UPDATE SET title = coalesce(c.title, excluded.title), updated_at = now()`,
};

const LIST = {
  name: 'list-web-conversations',
  text: `
    SELECT key AS "conversationId", title, created_at AS "createdAt", updated_at AS "updatedAt", (
      SELECT coalesce(sum((m.outcome = 'accepted')::int + (t.state NOT IN ('queued', 'merged'))::int), 0)::int
      FROM messages m, LATERAL (SELECT state, retired FROM turns WHERE id = m.id LIMIT 1) t
      WHERE m.thread_id = c.thread_id AND t.retired IS DISTINCT FROM 'replaced' AND NOT m.caller ? 'summarises'
    ) AS "messageCount"
    FROM web_conversations c WHERE connection = $1 AND owner = $2 ORDER BY updated_at DESC LIMIT ${MAX_LISTED}`,
};

export class WebConversations {
  constructor(private readonly database: Database) {}

  /** Makes it, or moves it to the top of the list. A title that it has stays. */
  async touch({ threadId, connection, owner, key }: WebConversation, title?: string): Promise<void> {
    await this.database.query(TOUCH, threadId, connection, owner, key, title ? cleanText(title) : null);
  }

  async exists({ threadId }: WebConversation): Promise<boolean> {
    const { webConversation } = await this.database.prisma();
    return (await webConversation.count({ where: { threadId } })) > 0;
  }

  /** Latest first. */
  list({ connection, owner }: WebOwner): Promise<{ conversationId: string; title: string | null }[]> {
    return this.database.query(LIST, connection, owner);
  }

  async rename({ threadId }: WebConversation, title: string): Promise<void> {
    const { webConversation } = await this.database.prisma();
    await webConversation.updateMany({ where: { threadId }, data: { title: cleanText(title) } });
  }

  async delete({ threadId }: WebConversation): Promise<void> {
    const { webConversation } = await this.database.prisma();
    await webConversation.deleteMany({ where: { threadId } });
  }
}
