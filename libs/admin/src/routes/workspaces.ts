import { DEFAULT_WORKSPACE } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { eraseWorkspace } from '../erasure.js';
import { found, Invalid } from '../refusals.js';
import { type Call, route } from '../route.js';
import { DONE, done, email, listOf, name, newToken, time, user, workspaceId } from '../shapes.js';

const grants = z.strictObject({
  model: z.boolean().default(false).describe("It may use the folder's model, with the folder's key"),
  tools: z.array(name).max(1000).default([]).describe("The folder's tools that it may use, by name"),
});

const workspace = z.object({ id: z.string(), name: z.string(), granted: z.unknown().pipe(grants), createdAt: time });

function checkGrants({ workspaces }: Pick<Call, 'workspaces'>, { tools }: z.output<typeof grants>): void {
  const { toolFiles, mcpServers } = workspaces.folder.bot;
  const known = toolFiles.map((file) => file.name);
  // Only a runner learns what an MCP server offers.
  if (mcpServers.size > 0 || tools.every((tool) => known.includes(tool))) return;
  const fix = `Use some of: ${known.join(', ') || '(there is none)'}.`;
  throw new Invalid([{ key: 'tools', problem: 'The folder has no such tool.', fix }]);
}

function madeAtRunTime({ workspace: { id } }: Pick<Call, 'workspace'>): string {
  if (id === DEFAULT_WORKSPACE) throw new Refused(409, `The workspace "${id}" is the bot's folder.`);
  return id;
}

export const workspaceRoutes = {
  'GET /workspaces': route({
    summary: 'List the workspaces',
    access: 'operator',
    answer: listOf(workspace),
    handle: async ({ store }) => ({ items: await store.tenants.list() }),
  }),

  'POST /workspaces': route({
    summary: 'Make a workspace, with its owner and a token to hand to them',
    access: 'operator',
    body: z.strictObject({
      id: workspaceId,
      name: name.optional(),
      owner: z.strictObject({ name: name.default('Owner'), email: email.optional() }).prefault({}),
      granted: grants.prefault({}),
    }),
    answer: z.object({ workspace, owner: user, token: newToken }),
    async handle(call) {
      const { store, workspaces, body } = call;
      checkGrants(call, body.granted);
      const made = await store.tenants.create({ ...body, name: body.name ?? body.id });
      if (!made) throw new Refused(409, 'A workspace has that id already.');
      await workspaces.announce();
      const owner = found(await store.people.ownerOf(made.id), 'workspace');
      const token = await store.tokens.issue({ workspaceId: made.id, userId: owner.id, kind: 'api', name: 'first' });
      return { workspace: made, owner, token };
    },
    audit: ({ body }) => ({ action: 'workspace.create', subject: body.id, details: body.granted }),
  }),

  'PUT /workspaces/:workspace/grants': route({
    summary: "Set what of the folder's a workspace may use",
    access: 'operator',
    body: grants,
    answer: workspace,
    async handle(call) {
      checkGrants(call, call.body);
      const changed = await call.store.tenants.change(madeAtRunTime(call), { granted: call.body });
      await call.workspaces.announce();
      return changed;
    },
    audit: ({ body }, { id }) => ({ action: 'workspace.grant', subject: id, details: body }),
  }),

  'DELETE /workspaces/:workspace': route({
    summary: 'Delete a workspace for good, with its people, transcripts, credentials and files',
    access: 'operator',
    answer: done,
    async handle(call) {
      await eraseWorkspace(call, madeAtRunTime(call));
      return DONE;
    },
    audit: ({ workspace }) => ({ action: 'workspace.delete', subject: workspace.id }),
  }),

  'POST /credentials/reseal': route({
    summary: 'Seal every stored credential under the first of GATEHOUSE_SEALING_KEYS',
    access: 'operator',
    answer: z.object({ resealed: z.int(), damaged: z.array(z.string()).describe('Entries that no key opens') }),
    handle: ({ workspaces }) => workspaces.vault.reseal(),
    audit: (_, { resealed, damaged }) => ({
      action: 'credentials.reseal',
      subject: 'credentials',
      details: { resealed, damaged: damaged.length },
    }),
  }),
};
