import { type ChannelDescriptor, exactHttpUrl } from '@gatehouse/core';
import { z } from 'zod';

const GUID = '[\\da-f]{8}(-[\\da-f]{4}){3}-[\\da-f]{12}';

const settings = z.object({
  tenantId: z
    .string()
    .regex(
      new RegExp(`^(${GUID}|[a-z\\d-]+(\\.[a-z\\d-]+)+)$`, 'i'),
      'Write the Directory (tenant) ID, which is a GUID.',
    )
    .toLowerCase()
    .optional()
    .describe("The Directory (tenant) ID of the bot's app. Every bot needs it but an old multi-tenant one."),
  openIdUrl: exactHttpUrl
    .default('https://login.botframework.com/v1/.well-known/openidconfiguration')
    .describe('The document that leads to the keys that Microsoft signs with. Change it for a sovereign cloud.'),
  tokenUrl: exactHttpUrl
    .default('https://login.microsoftonline.com/{tenantId}/oauth2/v2.0/token')
    .describe('Where the bot gets its token. {tenantId} is filled in. Change it for a sovereign cloud.'),
});

export type Settings = z.output<typeof settings>;

/** Each cloud has its own Bot Framework, which issues the tokens that we get and is the audience of ours. */
export function frameworkOf({ openIdUrl }: Settings): string {
  const { hostname } = new URL(openIdUrl);
  if (hostname.endsWith('.azure.us')) return 'https://api.botframework.us';
  return hostname.endsWith('.azure.cn') ? 'https://api.botframework.azure.cn' : 'https://api.botframework.com';
}

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Microsoft Teams',
  credentials: [
    {
      id: 'appId',
      label: 'Microsoft App ID',
      hint: 'In the Azure Bot resource, Settings > Configuration',
      secret: false,
      usualEnvVar: 'TEAMS_APP_ID',
    },
    {
      id: 'appPassword',
      label: 'Client secret',
      hint: "In the app's registration, Certificates & secrets > New client secret. Copy its Value, not its Secret ID.",
      secret: true,
      usualEnvVar: 'TEAMS_APP_PASSWORD',
    },
  ],
  settings,
  asksFor: ['tenantId'],
  sender: {
    pattern: new RegExp(`^(${GUID}/(${GUID}|\\d+:\\S+)|${GUID})$`, 'i'),
    hint: '"<tenant id>/<object id>", or for someone in the tenant of tenantId their Entra object id alone',
  },
  vouches: { pattern: new RegExp(`^tenant:${GUID}$`, 'i'), hint: '"tenant:<tenant id>" for its members, guests aside' },
  chat: { pattern: /^(19|a):\S+$/, hint: 'a conversation id, such as "19:abc@thread.tacv2"' },
  setupSteps: [
    'In the Azure portal, create an Azure Bot of the type Single Tenant, and a client secret for its app.',
    "In the bot's Configuration, enter this connection's webhook URL as the messaging endpoint.",
    'In its Channels, add Microsoft Teams.',
    'In the Teams Developer Portal, create an app with this bot, the scopes Personal, Team and Group chat, and file support.',
    'Install that app in Teams, or have an administrator publish it to your organization.',
  ],
  consoleUrl: 'https://portal.azure.com/#create/Microsoft.AzureBot',
  whileDown: 'It may be lost: Microsoft promises no redelivery, and a bot cannot read the history.',
};
