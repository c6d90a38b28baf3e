import { z } from 'zod';
import { route } from '../route.js';
import { id, jsonObject, pageOf, paging, time } from '../shapes.js';

const entry = z.object({
  id,
  actor: z.string().describe('"user:<id>", "<connection>:<sender id>" or "@terminal"'),
  actorName: z.string(),
  action: z.string(),
  subject: z.string(),
  details: z.unknown().pipe(jsonObject),
  createdAt: time,
});

export const auditRoutes = {
  'GET /workspaces/:workspace/audit': route({
    summary: 'Read the audit trail, newest first',
    access: 'admin',
    query: paging.extend({ action: z.string().optional(), actor: z.string().optional() }),
    answer: pageOf(entry),
    handle: ({ store, workspace, query }) => store.audit.list(workspace.id, query),
  }),
};
