import { duration } from '@gatehouse/config';
import { localNameOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { handBack, takeOver } from '@gatehouse/workspaces';
import { z } from 'zod';
import { actorOf } from '../principal.js';
import { found } from '../refusals.js';
import { type Call, route } from '../route.js';
import { id, listOf, time } from '../shapes.js';

const params = z.object({ conversation: id });

const handoff = z.object({
  takenBy: z.string().nullable().describe('Null while the agent has asked for a person, and nobody has come'),
  reason: z.string().nullable(),
  pausedAt: time,
  resumesAt: time.describe('Each message from staff moves it on'),
});

const standing = z.object({ handoff: handoff.nullable().describe('Null while the agent answers') });

type At = Pick<Call<typeof params>, 'store' | 'workspace' | 'params'>;

const conversationAt = async ({ store, workspace, params }: At) =>
  found(await store.conversations.find(workspace.id, params.conversation), 'conversation');

async function standingAt({ store, workspace, params }: At) {
  const [paused = null] = await store.handoffs.list(workspace.id, params.conversation);
  return { handoff: paused };
}

export const handoffRoutes = {
  'GET /workspaces/:workspace/handoffs': route({
    summary: 'List the conversations in which the agent is paused, oldest first',
    access: 'guest',
    answer: listOf(handoff.extend({ conversation: id, connection: z.string(), key: z.string() })),
    async handle({ store, workspace }) {
      const items = [];
      for (const each of await store.handoffs.list(workspace.id)) {
        const row = await store.conversations.find(workspace.id, each.threadId);
        if (row) items.push({ ...each, conversation: row.id, connection: localNameOf(row.connection), key: row.key });
      }
      return { items };
    },
  }),

  'GET /workspaces/:workspace/conversations/:conversation/handoff': route({
    summary: 'Read whether the agent is paused in a conversation',
    access: 'guest',
    params,
    answer: standing,
    async handle(call) {
      await conversationAt(call);
      return standingAt(call);
    },
  }),

  'POST /workspaces/:workspace/conversations/:conversation/pause': route({
    summary: 'Take a conversation from the agent',
    access: 'member',
    params,
    body: z.strictObject({ reason: z.string().trim().min(1).max(500).optional(), resumeAfter: duration.optional() }),
    answer: standing,
    async handle(call) {
      const { store, workspace, workspaces, principal, body } = call;
      const { id: threadId, connection } = await conversationAt(call);
      if (!workspaces.connections.get(connection) || !(await store.conversations.addressOf(threadId)))
        throw new Refused(
          409,
          'This conversation has no thread on a connected platform, so staff could not answer in it.',
        );
      const takenBy = actorOf(principal).name;
      await takeOver(call, workspace.bot, { threadId, takenBy, reason: body.reason, resumeAfterMs: body.resumeAfter });
      return standingAt(call);
    },
    audit: ({ params }) => ({ action: 'thread.pause', subject: params.conversation }),
  }),

  'POST /workspaces/:workspace/conversations/:conversation/resume': route({
    summary: 'Give a conversation back to the agent',
    access: 'member',
    params,
    body: z.strictObject({
      answer: z.boolean().default(false).describe('The agent answers the last message, unless staff have'),
    }),
    answer: standing,
    async handle(call) {
      await handBack(call, (await conversationAt(call)).id, call.body);
      return standingAt(call);
    },
    audit: ({ params }) => ({ action: 'thread.resume', subject: params.conversation }),
  }),
};
