import { readActivity, readBacklog } from '@gatehouse/store';
import { z } from 'zod';
import { route } from '../route.js';
import { time } from '../shapes.js';

const RANGES = {
  '1h': { minutes: 1, steps: 60 },
  '24h': { minutes: 30, steps: 48 },
  '7d': { minutes: 180, steps: 56 },
  '30d': { minutes: 720, steps: 60 },
};

const count = z.number();
const replyMs = z.number().nullable().describe('From receipt to the end of the turn, where no person was waited for');

export const overviewRoutes = {
  'GET /workspaces/:workspace/overview': route({
    summary: 'The backlog now, and traffic, backlog and reply times over time',
    access: 'guest',
    query: z.strictObject({ range: z.enum(['1h', '24h', '7d', '30d']).default('24h') }),
    answer: z.object({
      now: z.object({
        turns: z.object({ queued: count, running: count, waiting: count, failed: count }),
        oldestTurnAt: time.nullable(),
        deliveries: z.object({ unsent: count, failed: count, repeats: count }),
        setAsideEvents: count,
      }),
      points: z.array(
        z.object({
          at: time,
          received: count,
          answered: count,
          failed: count,
          backlog: count.describe('The most unfinished turns and deliveries that were seen at once'),
          meanReplyMs: replyMs,
          slowestReplyMs: replyMs,
        }),
      ),
    }),
    async handle({ store, workspace, query }) {
      await store.digest.freshen();
      const [backlog, failed, points] = await Promise.all([
        readBacklog(store.database, workspace.id),
        store.failedWork.countTurns(workspace.id),
        readActivity(store.database, workspace.id, RANGES[query.range]),
      ]);
      return { now: { ...backlog, turns: { ...backlog.turns, failed } }, points };
    },
  }),
};
