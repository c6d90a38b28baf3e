import { isDeepStrictEqual } from 'node:util';
import type { ChannelDescriptor } from '@gatehouse/core';
import { z } from 'zod';
import {
  type Asking,
  blank,
  changingNew,
  changingStored,
  connectionName,
  type Draft,
  edited,
  enteredCredentials,
  newConnectionName,
  save,
} from '../connections/draft.js';
import { runTimeType } from '../connections/types.js';
import { verify } from '../connections/verify.js';
import { connection, connectionIn, connectionsIn } from '../connections/view.js';
import { route } from '../route.js';
import { DONE, done, jsonObject, listOf } from '../shapes.js';

const params = z.object({ connection: connectionName });
const settings = jsonObject.describe("As the channel type's schema has them");

const verified = connection.extend({
  findings: z.array(
    z.object({ level: z.enum(['ok', 'warning', 'error']), text: z.string(), fix: z.string().optional() }),
  ),
});

async function verifyAndSave(call: Asking, draft: Draft) {
  const { findings, ...names } = await verify(call, draft);
  await save(call, { ...draft, identity: { appId: draft.identity.appId, ...names } });
  return findings;
}

/** What the platform has a say in, which `allowFrom` and its like are not. */
const platformPartOf = (descriptor: ChannelDescriptor, { settings, credentials }: Draft) => [
  descriptor.settings.safeParse(settings).data,
  credentials,
];

export const connectionRoutes = {
  'GET /workspaces/:workspace/connections': route({
    summary: 'List the connections, with their status',
    access: 'guest',
    answer: listOf(connection),
    handle: async (call) => ({ items: await connectionsIn(call) }),
  }),

  'POST /workspaces/:workspace/connections': route({
    summary: 'Connect. The platform is asked first, and nothing is stored if it refuses',
    access: 'admin',
    body: z.strictObject({
      name: newConnectionName,
      type: z.string(),
      settings: settings.default({}),
      credentials: enteredCredentials,
    }),
    answer: verified,
    async handle(call) {
      const { body } = call;
      const { descriptor } = await runTimeType(body.type);
      const findings = await changingNew(call, body.name, (name) =>
        verifyAndSave(call, edited(descriptor, blank(name, body.type), body)),
      );
      return { ...(await connectionIn(call, body.name)), findings };
    },
    audit: (_, { name, type }) => ({ action: 'connection.create', subject: name, details: { type } }),
  }),

  'GET /workspaces/:workspace/connections/:connection': route({
    summary: "Read a connection's status",
    access: 'guest',
    params,
    answer: connection,
    handle: (call) => connectionIn(call, call.params.connection),
  }),

  'PATCH /workspaces/:workspace/connections/:connection': route({
    summary: 'Change credentials, or replace the settings. Nothing changes if the platform refuses',
    access: 'admin',
    params,
    body: z.strictObject({ settings: settings.optional(), credentials: enteredCredentials }),
    answer: verified,
    async handle(call) {
      const findings = await changingStored(call, call.params.connection, async (stored) => {
        const { descriptor } = await runTimeType(stored.type);
        const draft = edited(descriptor, stored, call.body);
        if (!isDeepStrictEqual(platformPartOf(descriptor, stored), platformPartOf(descriptor, draft)))
          return verifyAndSave(call, draft);
        // So that a sender can be shut out while the platform is down.
        await save(call, draft);
        return [];
      });
      return { ...(await connectionIn(call, call.params.connection)), findings };
    },
    audit: ({ body }, { name, storedCredentials }) => ({
      action: 'connection.change',
      subject: name,
      details: {
        settings: Object.keys(body.settings ?? {}),
        credentials: storedCredentials.filter((id) => body.credentials[id]),
      },
    }),
  }),

  'DELETE /workspaces/:workspace/connections/:connection': route({
    summary: 'Disconnect, and forget the credentials. Links and conversations stay',
    access: 'admin',
    params,
    answer: done,
    async handle(call) {
      const { store, workspaces } = call;
      await changingStored(call, call.params.connection, async ({ name }) => {
        await workspaces.vault.delete(name);
        await store.tenants.disconnect(name);
      });
      await workspaces.announce();
      return DONE;
    },
    audit: ({ params }) => ({ action: 'connection.remove', subject: params.connection }),
  }),
};
