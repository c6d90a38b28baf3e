import { type ChannelContext, type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';
import { INTENT } from './protocol.js';

const settings = z.object({
  apiBaseUrl: httpUrl.default('https://discord.com/api/v10').describe('Where the REST API is. Change it for a proxy.'),
  intents: z
    .int()
    .nonnegative()
    .max(2 ** 31 - 1)
    .default(INTENT.guilds | INTENT.guildMessages | INTENT.directMessages | INTENT.messageContent)
    .describe('The gateway intents. 4609 leaves out message content: the bot then reads only mentions and DMs.'),
  commandName: z
    .string()
    .regex(/^[a-z\d_-]{1,32}$/, 'must be 1 to 32 lower-case letters, digits, hyphens or underscores, with no slash')
    .default('gatehouse')
    .describe('The name of the slash command that the bot registers.'),
});

export type Context = ChannelContext<z.output<typeof settings>>;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Discord',
  credentials: [
    {
      id: 'botToken',
      label: 'Bot token',
      hint: 'In the Developer Portal, open your application, then Bot, and press Reset Token.',
      secret: true,
      usualEnvVar: 'DISCORD_BOT_TOKEN',
    },
  ],
  settings,
  sender: {
    pattern: /^\d{15,20}$/,
    hint: 'a numeric Discord user id in quotes, such as "123456789012345678", and not a username',
  },
  vouches: { pattern: /^guild:\d{15,20}$/, hint: '"guild:<server id>" for everyone who writes in that server' },
  chat: {
    directWith: (id) => `user:${id}`,
    pattern: /^(user:)?\d{15,20}$/,
    hint: 'the numeric id of a channel or thread, or "user:<user id>" for a direct message',
  },
  setupSteps: [
    'In the Developer Portal, press New Application. Under Bot, press Reset Token and copy the token.',
    'On the same page, turn on Message Content Intent and save.',
    'Run gatehouse doctor, and open the link that it prints to add the bot to your server.',
    'In Discord, turn on Developer Mode under Settings > Advanced. Right-click your name and choose Copy User ID, for allowFrom.',
  ],
  consoleUrl: 'https://discord.com/developers/applications',
  whileDown:
    'Replayed for a few minutes, then read from history. After that, commands, button presses and a first direct message are lost.',
};
