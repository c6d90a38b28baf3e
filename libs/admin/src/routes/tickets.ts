import { TICKET_STATUSES, ticketKeyOf } from '@gatehouse/store';
import { z } from 'zod';
import { actorOf } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { id, name, pageOf, paging, time } from '../shapes.js';

const params = z.object({ ticket: id });
const status = z.enum(TICKET_STATUSES);
const description = z.string().trim().max(100_000);

const ticket = z.object({
  id,
  key: z.string(),
  title: z.string(),
  description: z.string(),
  status: z.string().pipe(status),
  reporter: z.string(),
  reporterName: z.string(),
  conversation: id.nullable(),
  createdAt: time,
  updatedAt: time,
});

const shown = <Row extends { number: number; threadId: string | null }>(row: Row) => ({
  ...row,
  key: ticketKeyOf(row.number),
  conversation: row.threadId,
});

export const ticketRoutes = {
  'GET /workspaces/:workspace/tickets': route({
    summary: 'List tickets, newest first',
    access: 'guest',
    query: paging.extend({ status: status.optional() }),
    answer: pageOf(ticket),
    async handle({ store, workspace, query }) {
      const { items, next } = await store.tickets.list(workspace.id, query);
      return { items: items.map(shown), next };
    },
  }),

  'POST /workspaces/:workspace/tickets': route({
    summary: 'File a ticket',
    access: 'member',
    body: z.strictObject({ title: name, description: description.default(''), conversation: id.optional() }),
    answer: ticket,
    async handle({ store, workspace, principal, body: { conversation: threadId, ...content } }) {
      if (threadId) found(await store.conversations.find(workspace.id, threadId), 'conversation');
      const { key: reporter, name: reporterName } = actorOf(principal);
      const filed = { ...content, id: crypto.randomUUID(), workspaceId: workspace.id, threadId };
      return shown(await store.tickets.file({ ...filed, reporter, reporterName }));
    },
    audit: (_, { key }) => ({ action: 'ticket.file', subject: key }),
  }),

  'GET /workspaces/:workspace/tickets/:ticket': route({
    summary: 'Read a ticket',
    access: 'guest',
    params,
    answer: ticket,
    handle: async ({ store, workspace, params }) =>
      shown(found(await store.tickets.find(workspace.id, params.ticket), 'ticket')),
  }),

  'PATCH /workspaces/:workspace/tickets/:ticket': route({
    summary: "Change a ticket's title, description or status",
    access: 'member',
    params,
    body: z.strictObject({ title: name, description, status }).partial(),
    answer: ticket,
    handle: async ({ store, workspace, params, body }) =>
      shown(found(await store.tickets.change(workspace.id, params.ticket, body), 'ticket')),
    audit: ({ body }, { key, status }) => ({
      action: 'ticket.change',
      subject: key,
      details: { changed: Object.keys(body), status },
    }),
  }),
};
