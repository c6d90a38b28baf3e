import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';
import { APPS_URL, commandName, DEFAULT_PROFILE, setupLinkOf } from './manifest.js';

const settings = z.object({
  apiBaseUrl: httpUrl.default('https://slack.com/api').describe('Where the Web API is. Change it for a proxy.'),
  commandName: commandName
    .default(DEFAULT_PROFILE.command)
    .describe("The app's slash command, with no slash. The bot names it in its instructions."),
});

export type Settings = z.output<typeof settings>;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Slack',
  credentials: [
    {
      id: 'botToken',
      label: 'Bot token',
      hint: 'Your Slack app shows it under OAuth & Permissions, once it is installed.',
      secret: true,
      usualEnvVar: 'SLACK_BOT_TOKEN',
      expectedPrefix: 'xoxb-',
      prefixError: 'The bot token must start with xoxb-. One that starts with xapp- is the app-level token.',
    },
    {
      id: 'appToken',
      label: 'App-level token',
      hint: 'Make one in your Slack app under Basic Information > App-Level Tokens, with the scope connections:write.',
      secret: true,
      usualEnvVar: 'SLACK_APP_TOKEN',
      expectedPrefix: 'xapp-',
      prefixError: 'The app-level token must start with xapp-. One that starts with xoxb- is the bot token.',
    },
    {
      id: 'configRefreshToken',
      label: 'Configuration refresh token',
      hint: `Only for creating and customising the app. Make one at ${APPS_URL}, under Your App Configuration Tokens.`,
      secret: true,
      usualEnvVar: 'SLACK_CONFIG_REFRESH_TOKEN',
      optional: true,
      expectedPrefix: 'xoxe',
      prefixError: 'The configuration refresh token must start with xoxe.',
    },
  ],
  settings,
  sender: { pattern: /^[UW][A-Z\d]+$/, hint: 'a member id such as "U012AB3CD" (in a profile: Copy member ID)' },
  vouches: { pattern: /^team:[TE][A-Z\d]+$/i, hint: '"team:<workspace id>" for everyone in a workspace' },
  chat: {
    directWith: (id) => id,
    pattern: /^[CDG][A-Z\d]+(:\d+\.\d+)?$/,
    hint: 'a channel id such as "C012AB3CD", with ":<ts>" for a thread',
  },
  setupSteps: [
    `Open this link, pick your workspace and create the app: ${setupLinkOf(DEFAULT_PROFILE)}`,
    'Under Basic Information > App-Level Tokens, generate a token with the scope connections:write, and copy it.',
    'Under Install App, install it to your workspace, and copy the Bot User OAuth Token.',
    'Send the bot a direct message, or /invite it to a channel and mention it.',
  ],
  consoleUrl: APPS_URL,
  whileDown:
    'Slack retries for about five minutes; after that, a day of history is read in the chats that the bot knows.',
};
