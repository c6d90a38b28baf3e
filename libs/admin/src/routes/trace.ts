import { derivedId, fullNameOf, localNameOf } from '@gatehouse/core';
import { readWay } from '@gatehouse/store';
import { z } from 'zod';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { id, time } from '../shapes.js';
import { STEP_KINDS, stepsOf, TRACE_STATES, verdictOf } from '../trace.js';

const step = z.object({
  kind: z.enum(STEP_KINDS),
  state: z.enum(['done', 'pending', 'failed']),
  detail: z.string(),
  at: time.nullable(),
  ms: z.number().nullable(),
});

const message = z
  .string()
  .refine(
    (name) => id.safeParse(name).success || /^[^:~]+:./.test(name),
    'Name a message by its id, or as "<connection>:<its id on the platform>".',
  );

function idOf(workspace: string, name: string): string {
  const colon = name.indexOf(':');
  if (colon < 0) return name.toLowerCase();
  return derivedId('message', workspace, fullNameOf(workspace, name.slice(0, colon)), name.slice(colon + 1));
}

export const traceRoutes = {
  'GET /workspaces/:workspace/traces/:message': route({
    summary: "Follow one message's way, and learn why it got no answer",
    access: 'guest',
    params: z.object({ message }),
    answer: z.object({
      id,
      conversation: id,
      connection: z.string(),
      text: z.string(),
      state: z.enum(TRACE_STATES),
      reason: z.string().nullable().describe('Why it has no answer'),
      steps: z.array(step),
    }),
    async handle({ store, workspace, params }) {
      const way = found(await readWay(store.database, workspace.id, idOf(workspace.id, params.message)), 'message');
      const { id, threadId, connection, text } = way.message;
      return {
        id,
        conversation: threadId,
        connection: localNameOf(connection),
        text,
        ...verdictOf(way),
        steps: stepsOf(way),
      };
    },
  }),
};
