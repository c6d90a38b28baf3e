import { localNameOf } from '@gatehouse/core';
import { z } from 'zod';
import { route } from '../route.js';
import { id } from '../shapes.js';

const count = (usual: number, most: number) => z.coerce.number<number | string>().int().min(1).max(most).default(usual);

const spent = z.object({
  connection: z.string().transform(localNameOf).pipe(z.string()),
  turns: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
});

const limit = z.number().optional();

export const usageRoutes = {
  'GET /workspaces/:workspace/usage': route({
    summary: 'Read token use by connection and by person',
    access: 'admin',
    query: z.strictObject({
      days: count(1, 3660).describe('Days of UTC, up to and with today'),
      limit: count(50, 1000).describe('How many people, of those who spent most'),
    }),
    answer: z.object({
      connections: z.array(
        spent.extend({
          sends: z.number(),
          quota: z.object({ tokensPerSenderPerDay: limit, tokensPerDay: limit, sendsPerDay: limit }),
        }),
      ),
      people: z.array(spent.extend({ senderId: z.string(), name: z.string().nullable(), userId: id.nullable() })),
    }),
    async handle({ store, workspace: { id, bot }, query }) {
      const { connections, people } = await store.usage.of(id, query);
      const quotaOf = (name: string) => (bot.connections.get(name) ?? bot.exposures.get(name))?.quota ?? {};
      return { people, connections: connections.map((each) => ({ ...each, quota: quotaOf(each.connection) })) };
    },
  }),
};
