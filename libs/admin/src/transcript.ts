import { loadChannelType } from '@gatehouse/channels';
import { type Entry, filesIn, type Sender } from '@gatehouse/core';
import type { Conversation, Store } from '@gatehouse/store';
import { z } from 'zod';
import { id, time } from './shapes.js';

type Stored = Awaited<ReturnType<Store['conversations']['transcript']>>['items'][number];

export const author = z.object({
  id: z.string().describe("The platform's id, or a caller's label"),
  name: z.string(),
  userId: id.nullable().describe('The member that they were when they wrote'),
});

export const authorOf = ({ id, name, user }: Sender) => ({ id, name: user?.name ?? name, userId: user?.id ?? null });

export const step = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('assistant'),
    text: z.string(),
    toolCalls: z.array(z.object({ id: z.string(), name: z.string(), arguments: z.string() })).optional(),
  }),
  z.object({
    role: z.literal('tool'),
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    isError: z.boolean().optional(),
    unsettled: z.boolean().optional(),
  }),
]);

export const file = z.object({ name: z.string(), type: z.string(), size: z.number() }).partial();

const chat = z.object({
  provider: z.string(),
  teamId: z.string().nullable(),
  channelId: z.string(),
  threadId: z.string(),
  messageId: z.string(),
  userId: z.string(),
  userLabel: z.string(),
});

export const message = z.object({
  id,
  author,
  text: z.string().describe("Empty for a refused sender's"),
  outcome: z
    .string()
    .describe(
      '"accepted", "said" (not for the agent), "paused" (staff had the thread), "command", "decision", "outcome", or a refusal',
    ),
  attachments: z.unknown().pipe(z.array(file)),
  receivedAt: time,
  metadata: z.object({ chat: chat.optional().describe('Only on what was written on a platform') }),
  turn: z
    .object({
      state: z.string(),
      failure: z.string().nullable(),
      mergedInto: id.nullable(),
      steps: z.array(step).describe("The agent's words, its tool calls and their output"),
      files: z.array(file).describe('Those that its tools gave'),
      finishedAt: time.nullable(),
    })
    .optional(),
  deliveries: z
    .array(z.object({ id, kind: z.string(), text: z.string(), state: z.string(), error: z.string().nullable() }))
    .describe('What was sent to the platform because of it'),
});

async function stampOf({ key }: Conversation, { provider, platformId, sender }: Stored) {
  if (!provider) return undefined;
  const place = (await loadChannelType(provider))?.locate?.(key, platformId);
  const usual = { teamId: null, channelId: key, threadId: key, messageId: platformId };
  return { provider, ...usual, ...place, userId: sender.id, userLabel: sender.name };
}

const isStep = (entry: Entry) => entry.role !== 'user';

export async function messageOf(conversation: Conversation, stored: Stored): Promise<z.input<typeof message>> {
  const { sender, turn, outcome } = stored;
  // The other outcomes have a turn only to shape what the agent is shown later.
  const wasAsked = outcome === 'accepted' || outcome === 'outcome';
  const steps = turn?.transcript.filter(isStep) ?? [];
  return {
    ...stored,
    author: authorOf(sender),
    attachments: stored.attachments ?? [],
    metadata: { chat: await stampOf(conversation, stored) },
    turn: turn && wasAsked ? { ...turn, steps, files: filesIn(steps) } : undefined,
  };
}
