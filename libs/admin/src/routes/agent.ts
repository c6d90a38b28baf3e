import { workspaceAgentSchema } from '@gatehouse/config';
import { DEFAULT_WORKSPACE, type JsonObject } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { modelEntryOf } from '@gatehouse/workspaces';
import { z } from 'zod';
import { found, Invalid } from '../refusals.js';
import { type Call, route } from '../route.js';
import { changingEntry, ENTER_AGAIN, sealedUnder } from '../sealed.js';
import { jsonObject } from '../shapes.js';

const agent = z.object({
  settings: jsonObject.describe('As they were given'),
  hasModelKey: z.boolean(),
  granted: z.object({ model: z.boolean().default(false), tools: z.array(z.string()).default([]) }),
  readOnly: z.boolean().describe('They are in agent.json'),
});

const destinationOf = (settings: unknown): string => {
  const { model } = workspaceAgentSchema.parse(settings);
  return JSON.stringify([model?.provider, model?.baseUrl]);
};

async function agentOf(call: Omit<Call, 'params' | 'query' | 'body' | 'given'>): Promise<z.input<typeof agent>> {
  const { id, bot } = call.workspace;
  if (id === DEFAULT_WORKSPACE) {
    const { name, description, instructions, model } = bot.agent;
    const settings = {
      name,
      description,
      instructions,
      model: model && { provider: model.provider, name: model.name },
    };
    return { settings, hasModelKey: Boolean(bot.modelKey?.read()), granted: {}, readOnly: true };
  }
  const { agent: settings, granted } = found(await call.store.registry.workspace(id), 'workspace');
  const hasModelKey = settings.model !== undefined && 'apiKey' in (await sealedUnder(call, modelEntryOf(id)));
  return { settings, hasModelKey, granted, readOnly: false };
}

export const agentRoutes = {
  'GET /workspaces/:workspace/agent': route({
    summary: "Read the agent's settings",
    access: 'admin',
    answer: agent,
    handle: agentOf,
  }),

  'PUT /workspaces/:workspace/agent': route({
    summary: "Replace the agent's settings",
    access: 'admin',
    body: z.strictObject({
      settings: workspaceAgentSchema,
      modelKey: z.string().trim().min(1).max(10_000).nullish().describe('Left out, it stays. Null forgets it'),
    }),
    answer: agent,
    async handle(call) {
      const { store, workspaces, workspace, body, given } = call;
      if (workspace.id === DEFAULT_WORKSPACE) throw new Refused(409, 'These settings are in agent.json.');
      const { modelKey: apiKey, settings } = body;
      if (apiKey && !settings.model)
        throw new Invalid([{ key: 'modelKey', problem: 'A key goes with a model.', fix: 'Set settings.model.' }]);

      const entry = modelEntryOf(workspace.id);
      await changingEntry(call, entry, async () => {
        const before = await agentOf(call);
        const hasMoved = destinationOf(before.settings) !== destinationOf(given.settings);
        if (hasMoved && before.hasModelKey && settings.model && apiKey === undefined)
          throw new Invalid([{ key: 'modelKey', ...ENTER_AGAIN }]);
        // The old key is gone before any replica can read the new URL.
        if (apiKey) await workspaces.vault.put(entry, { apiKey });
        else if (hasMoved || apiKey === null) await workspaces.vault.delete(entry);
        await store.tenants.change(workspace.id, { agent: given.settings as JsonObject });
      });
      await workspaces.announce();
      return agentOf(call);
    },
    audit: ({ workspace, body }) => ({
      action: 'agent.change',
      subject: workspace.id,
      details: { changedKey: body.modelKey !== undefined },
    }),
  }),
};
