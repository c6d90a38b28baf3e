import { chosenId, envelopeOf, fullNameOf, localNameOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import type { Conversation } from '@gatehouse/store';
import { z } from 'zod';
import { senderOf } from '../principal.js';
import { found } from '../refusals.js';
import { type Call, route } from '../route.js';
import { id, pageOf, paging, time } from '../shapes.js';
import { author, authorOf, message, messageOf } from '../transcript.js';

const params = z.object({ conversation: id });

const conversation = z.object({
  id,
  connection: z.string(),
  key: z.string().describe('What its connection calls it'),
  isGroup: z.boolean(),
  title: z.string().describe('The start of its first message'),
  createdAt: time,
  last: z.object({ author, text: z.string(), at: time }),
});

const shown = (row: Conversation) => ({
  ...row,
  connection: localNameOf(row.connection),
  last: { author: authorOf(row.lastSender), text: row.lastText, at: row.lastAt },
});

type AtConversation = Pick<Call<typeof params>, 'store' | 'workspaces' | 'workspace' | 'params'>;

const conversationAt = async ({ store, workspace, params }: AtConversation) =>
  found(await store.conversations.find(workspace.id, params.conversation), 'conversation');

const addressOf = async ({ store, workspaces }: AtConversation, { id, connection }: Conversation) =>
  workspaces.connections.get(connection) && store.conversations.addressOf(id);

export const conversationRoutes = {
  'GET /workspaces/:workspace/conversations': route({
    summary: 'List conversations, the last written in first',
    access: 'guest',
    query: paging.extend({ connection: z.string().optional() }),
    answer: pageOf(conversation),
    async handle({ store, workspace, query }) {
      const connection = query.connection && fullNameOf(workspace.id, query.connection);
      const { items, next } = await store.conversations.list(workspace.id, { ...query, connection });
      return { items: items.map(shown), next };
    },
  }),

  'GET /workspaces/:workspace/conversations/:conversation': route({
    summary: 'Read what a conversation is',
    access: 'guest',
    params,
    answer: conversation.extend({ writable: z.boolean().describe('It has a thread on a connected platform') }),
    async handle(call) {
      const row = await conversationAt(call);
      return { ...shown(row), writable: (await addressOf(call, row)) !== undefined };
    },
  }),

  'GET /workspaces/:workspace/conversations/:conversation/messages': route({
    summary: 'Read the transcript, newest first',
    access: 'guest',
    params,
    query: paging,
    answer: pageOf(message),
    async handle(call) {
      const row = await conversationAt(call);
      const { items, next } = await call.store.conversations.transcript(row.id, call.query);
      return { items: await Promise.all(items.map((each) => messageOf(row, each))), next };
    },
  }),

  'POST /workspaces/:workspace/conversations/:conversation/messages': route({
    summary: "Write into the conversation's thread, under your name",
    access: 'member',
    params,
    body: z.strictObject({
      text: z.string().trim().min(1).max(100_000),
      toAgent: z.boolean().default(true).describe('False speaks to the people in the thread, and starts no turn'),
      idempotencyKey: chosenId.optional().describe('A second message with the same key is dropped'),
    }),
    answer: z.object({ id }),
    async handle(call) {
      const { principal, bus, body } = call;
      const { user } = principal;
      if (!user) throw new Refused(403, 'Only a member can write in a conversation.');
      const row = await conversationAt(call);
      const replyTo = await addressOf(call, row);
      if (!replyTo) throw new Refused(409, 'This conversation has no thread on a connected platform to write to.');
      const sender = senderOf(user);
      const envelope = envelopeOf(row.connection, {
        kind: 'message',
        platformId: `${sender.id}:${row.id}:${body.idempotencyKey ?? crypto.randomUUID()}`,
        thread: { key: row.key, isGroup: row.isGroup },
        sender,
        replyTo,
        text: body.text,
        addressed: true,
      });
      await bus.publish([{ ...envelope, mirrored: { toAgent: body.toAgent } }]);
      return { id: envelope.id };
    },
    audit: ({ params, body }, { id }) => ({
      action: 'message.write',
      subject: params.conversation,
      details: { message: id, toAgent: body.toAgent },
    }),
  }),
};
