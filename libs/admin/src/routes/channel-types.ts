import { parseJson } from '@gatehouse/core';
import { z } from 'zod';
import { appOf } from '../connections/app-access.js';
import { describeTypes, runTimeType } from '../connections/types.js';
import { route } from '../route.js';
import { jsonObject, listOf } from '../shapes.js';

const channelType = z.object({
  type: z.string(),
  displayName: z.string(),
  credentials: z.array(
    z.object({
      id: z.string(),
      label: z.string(),
      hint: z.string(),
      secret: z.boolean(),
      required: z.boolean(),
      expectedPrefix: z.string().optional(),
      prefixError: z.string().optional(),
    }),
  ),
  settings: jsonObject.describe("A JSON Schema of a connection's settings"),
  ownSettings: z.array(z.string()).describe('The settings that only this type has'),
  asksFor: z.array(z.string()).default([]).describe('Optional fields that a form should show all the same'),
  senderHint: z.string().describe('What an entry of allowFrom looks like'),
  capabilities: z.record(z.string(), z.boolean()),
  setupSteps: z.array(z.string()),
  consoleUrl: z.string().optional(),
  whileDown: z.string().optional(),
  app: z
    .object({ credential: z.string(), profile: jsonObject.describe('A JSON Schema') })
    .optional()
    .describe("Present where the bot's app can be created and customised, with that credential"),
});

const jsonText = z.string().refine((text) => parseJson(text) !== undefined, 'This is not JSON.');

export const channelTypeRoutes = {
  'GET /channel-types': route({
    summary: 'Describe each type of connection that can be made',
    access: 'guest',
    answer: listOf(channelType),
    handle: async () => ({ items: await describeTypes() }),
  }),

  'GET /channel-types/:type/setup-link': route({
    summary: "Get a link to the platform's own form for a new app, filled in",
    access: 'admin',
    params: z.object({ type: z.string() }),
    query: z.strictObject({ profile: jsonText.default('{}').describe("The app's profile, as JSON") }),
    answer: z.object({ url: z.string() }),
    handle: async ({ params, query }) => ({
      url: appOf(await runTimeType(params.type)).setupLink(parseJson(query.profile)),
    }),
  }),
};
