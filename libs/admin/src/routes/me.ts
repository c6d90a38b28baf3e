import { z } from 'zod';
import { isOperator } from '../principal.js';
import { route } from '../route.js';
import { user } from '../shapes.js';

export const meRoutes = {
  'GET /me': route({
    summary: 'Who the token acts as, and where',
    access: 'guest',
    answer: z.object({
      user: user.nullable(),
      workspace: z.object({ id: z.string(), agentName: z.string() }),
      isOperator: z.boolean(),
    }),
    handle: ({ principal, workspace }) => ({
      user: principal.user ?? null,
      workspace: { id: workspace.id, agentName: workspace.bot.agent.name },
      isOperator: isOperator(principal),
    }),
  }),
};
