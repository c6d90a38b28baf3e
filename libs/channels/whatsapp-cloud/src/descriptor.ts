import { type ChannelDescriptor, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  apiBaseUrl: httpUrl.default('https://graph.facebook.com').describe('Where the Graph API is. Change it for a proxy.'),
  apiVersion: z
    .string()
    .regex(/^v\d+\.\d+$/, 'Write a version of the Graph API, such as "v25.0".')
    .default('v25.0')
    .describe('The version of the Graph API.'),
  reopenTemplate: z
    .strictObject({
      name: z.string().regex(/^[a-z\d_]{1,512}$/, "A template's name has lower-case letters, digits and underscores."),
      language: z.string().regex(/^[a-z]{2,3}(_[A-Za-z]{2,4})?$/, 'Write a language code, such as "en" or "en_US".'),
    })
    .optional()
    .describe('An approved template with no variables. It asks someone to write when a reply misses the 24 hours.'),
});

export type Settings = z.output<typeof settings>;

const PERSON = {
  pattern: /^(\+?[1-9]\d{4,14}|[A-Z]{2}\.[A-Za-z\d]{1,128})$/,
  hint: 'a phone number such as "+447700900123", or a business-scoped user id such as "GB.1234abc"',
};

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'WhatsApp',
  credentials: [
    {
      id: 'accessToken',
      label: 'Access token',
      hint: 'Business settings > System users > Generate token, with the permission whatsapp_business_messaging',
      secret: true,
      usualEnvVar: 'WHATSAPP_ACCESS_TOKEN',
    },
    {
      id: 'phoneNumberId',
      label: 'Phone number id',
      hint: 'In the app, WhatsApp > API Setup shows it under the number. It is not the phone number.',
      secret: false,
      usualEnvVar: 'WHATSAPP_PHONE_NUMBER_ID',
    },
    {
      id: 'appSecret',
      label: 'App secret',
      hint: 'In the app, App settings > Basic > App secret',
      secret: true,
      usualEnvVar: 'WHATSAPP_APP_SECRET',
    },
    {
      id: 'verifyToken',
      label: 'Verify token',
      hint: "A long random text of your choice, which you also enter in the webhook's settings",
      secret: true,
      usualEnvVar: 'WHATSAPP_VERIFY_TOKEN',
    },
  ],
  settings,
  sender: PERSON,
  chat: { ...PERSON, directWith: (id) => id },
  setupSteps: [
    "Check that Meta's terms allow your bot: they allow support bots, and bar general-purpose AI assistants.",
    'Create a Meta app with the WhatsApp use case, and add a phone number or take the test number.',
    'In Business settings, give a system user the app and the WhatsApp account, and generate a token that never expires.',
    "While the bot runs, open WhatsApp > Configuration in the app, and enter this connection's webhook URL and the verify token.",
    'On the same page, subscribe to the webhook field "messages".',
  ],
  consoleUrl: 'https://developers.facebook.com/apps',
  personalNotes: ['person:'],
  whileDown: 'Meta delivers it again for up to 7 days.',
  messagesPerHour: 120,
};
