import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { appOf, manageApp } from '../connections/app-access.js';
import {
  type Asking,
  blank,
  changing,
  changingStored,
  connectionName,
  edited,
  enteredCredentials,
  newConnectionName,
} from '../connections/draft.js';
import { runTimeType } from '../connections/types.js';
import { route } from '../route.js';
import { jsonObject } from '../shapes.js';

const params = z.object({ connection: connectionName });
const profile = jsonObject.describe("As the channel type's app.profile has it");

const app = z.object({
  appId: z.string(),
  profile,
  steps: z
    .array(z.object({ id: z.string(), title: z.string(), url: z.string(), hint: z.string().optional() }))
    .describe('What is left to do by hand, in order'),
});

const onStored = (call: Asking, connection: string, act: Parameters<typeof manageApp>[3]) =>
  changingStored(call, connection, async (stored) => manageApp(call, await runTimeType(stored.type), stored, act));

export const appRoutes = {
  'POST /workspaces/:workspace/connections/:connection/app': route({
    summary: "Create the bot's app on the platform, and a connection that waits for the app's credentials",
    access: 'admin',
    params: z.object({ connection: newConnectionName }),
    body: z.strictObject({
      type: z.string(),
      settings: jsonObject.optional(),
      credentials: enteredCredentials,
      profile: profile.default({}),
    }),
    answer: app,
    async handle(call) {
      const { params, body } = call;
      const channelType = await runTimeType(body.type);
      const { credential } = appOf(channelType);
      return changing(call, params.connection, (name, stored = blank(name, body.type)) => {
        // A try that the platform refused has left only its newest credential, with which the next try goes on.
        const isUnused = !stored.identity.appId && Object.keys(stored.credentials).every((id) => id === credential);
        if (!isUnused || stored.type !== body.type) throw new Refused(409, 'A connection has that name already.');
        const credentials = { [credential]: body.credentials[credential] ?? '' };
        const draft = edited(channelType.descriptor, stored, { ...body, credentials }, [credential]);
        return manageApp(call, channelType, draft, (app, access) => app.create(access, body.profile));
      });
    },
    audit: ({ params }, { appId }) => ({ action: 'app.create', subject: params.connection, details: { appId } }),
  }),

  'GET /workspaces/:workspace/connections/:connection/app': route({
    summary: "Read the app's profile from the platform",
    access: 'admin',
    params,
    answer: app,
    handle: (call) => onStored(call, call.params.connection, (app, access) => app.read(access)),
  }),

  'PATCH /workspaces/:workspace/connections/:connection/app': route({
    summary: "Change fields of the app's profile",
    access: 'admin',
    params,
    body: z.strictObject({ profile }),
    answer: app,
    handle: (call) => onStored(call, call.params.connection, (app, access) => app.customise(access, call.body.profile)),
    audit: ({ params, body }) => ({
      action: 'app.change',
      subject: params.connection,
      details: { changed: Object.keys(body.profile) },
    }),
  }),
};
