import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  apiBaseUrl: httpUrl
    .default('https://api.telegram.org')
    .describe('Where the Bot API is. Change it for a proxy or a self-hosted server.'),
  pollIntervalSeconds: z
    .number()
    .positive()
    .max(3600)
    .default(3)
    .describe('The pause after a poll that came back empty at once, as through a proxy that holds no poll open.'),
});

export type Settings = z.output<typeof settings>;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Telegram',
  credentials: [
    {
      id: 'botToken',
      label: 'Bot token',
      hint: 'Send /newbot to @BotFather in Telegram, or /token for a bot that you already have.',
      secret: true,
      usualEnvVar: 'TELEGRAM_BOT_TOKEN',
    },
  ],
  settings,
  sender: { pattern: /^\d+$/, hint: 'a numeric Telegram user id, such as "123456789", and not a username' },
  chat: {
    directWith: (id) => id,
    pattern: /^-?\d+(:\d+)?$/,
    hint: 'a numeric chat id such as "-1001234567890", with ":<topic id>" for a topic',
  },
  setupSteps: [
    'In Telegram, send /newbot to @BotFather, and copy the token that it gives you.',
    'For groups, send /setprivacy to @BotFather and choose Disable before you add the bot, or it will not see mentions.',
    'Open a chat with your bot and press Start.',
  ],
  consoleUrl: 'https://t.me/BotFather',
  whileDown: 'Telegram keeps messages for 24 hours, and button presses for 150 seconds.',
};
