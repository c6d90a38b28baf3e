import { localNameOf } from '@gatehouse/core';
import { search } from '@gatehouse/store';
import { z } from 'zod';
import { route } from '../route.js';
import { id, pageOf, paging, time } from '../shapes.js';

const EXCERPT = { before: 60, length: 240 };

/** The part of a text around the first of the words that it has. */
function excerptOf(text: string, words: string[]): string {
  const lower = text.toLowerCase();
  const at = words.map((word) => lower.indexOf(word)).find((index) => index >= 0) ?? 0;
  const start = text.length > EXCERPT.length ? Math.max(0, at - EXCERPT.before) : 0;
  const end = start + EXCERPT.length;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).toWellFormed()}${end < text.length ? '…' : ''}`;
}

const hit = z.object({
  id: id.describe('Of the message'),
  conversation: id,
  connection: z.string(),
  author: z.string(),
  text: z.string().describe('An excerpt of the message'),
  reply: z.string().describe('An excerpt of its reply'),
  receivedAt: time,
});

export const searchRoutes = {
  'GET /workspaces/:workspace/search': route({
    summary: 'Find the messages that have every word, in their text or their reply, newest first',
    access: 'guest',
    query: paging.extend({ q: z.string().trim().min(1).max(200) }),
    answer: pageOf(hit),
    async handle({ store, workspace, query }) {
      await store.digest.freshen();
      const { items, next } = await search(store.database, workspace.id, query.q, query);
      const words = query.q.toLowerCase().split(/\s+/);
      const hits = items.map(({ id, threadId, connection, sender, text, reply, receivedAt }) => ({
        id,
        conversation: threadId,
        connection: localNameOf(connection),
        author: (sender.user ?? sender).name,
        text: excerptOf(text, words),
        reply: excerptOf(reply, words),
        receivedAt,
      }));
      return { items: hits, next };
    },
  }),
};
