import { type ChannelDescriptor, exactHttpUrl, httpUrl } from '@gatehouse/core';
import { z } from 'zod';

export const TWILIO_API = 'https://api.twilio.com';

const settings = z.object({
  apiBaseUrl: httpUrl.default(TWILIO_API).describe("Where Twilio's API is. Change it for another region or a proxy."),
  publicUrl: exactHttpUrl
    .optional()
    .describe("The webhook's whole URL, as Twilio has it. Twilio signs it, so it must match."),
  messagingServiceSid: z
    .string()
    .regex(/^MG\w+$/, 'A Messaging Service SID starts with MG.')
    .optional()
    .describe('Send through this Messaging Service, which picks the number.'),
  maxParts: z
    .int()
    .min(2)
    .max(99)
    .default(5)
    .describe(
      'The most messages that one reply may take. The last one of a longer reply says that it was cut. A full one costs 11 segments or more.',
    ),
});

export type Settings = z.output<typeof settings>;

const NUMBER = /^\+?\d{3,15}$/;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Twilio SMS',
  credentials: [
    {
      id: 'accountSid',
      label: 'Account SID',
      hint: 'Under Account Info, on the first page of the Twilio Console.',
      secret: false,
      usualEnvVar: 'TWILIO_ACCOUNT_SID',
      expectedPrefix: 'AC',
      prefixError: 'An Account SID starts with AC. One that starts with SK is an API key, and goes in apiKeySid.',
    },
    {
      id: 'authToken',
      label: 'Auth token',
      hint: 'Beside the Account SID. Use the primary one: Twilio signs with it.',
      secret: true,
      usualEnvVar: 'TWILIO_AUTH_TOKEN',
    },
    {
      id: 'from',
      label: 'Phone number',
      hint: 'Your Twilio number with its country code, such as +15550100.',
      secret: false,
      usualEnvVar: 'TWILIO_FROM',
    },
    {
      id: 'apiKeySid',
      label: 'API key SID',
      hint: 'To call the API with a key in place of the auth token. See API keys & tokens in the Console.',
      secret: false,
      usualEnvVar: 'TWILIO_API_KEY_SID',
      optional: true,
      expectedPrefix: 'SK',
    },
    {
      id: 'apiKeySecret',
      label: 'API key secret',
      hint: 'Shown once, when the key is made.',
      secret: true,
      usualEnvVar: 'TWILIO_API_KEY_SECRET',
      optional: true,
    },
    {
      id: 'signingSecret',
      label: 'Webhook signing secret',
      hint: 'The shared key, if the account signs its webhooks with HMAC-SHA256.',
      secret: true,
      usualEnvVar: 'TWILIO_SIGNING_SECRET',
      optional: true,
    },
  ],
  settings,
  check(_, has) {
    if (has('apiKeySid') === has('apiKeySecret')) return [];
    const key = has('apiKeySid') ? 'apiKeySecretEnvVar' : 'apiKeySidEnvVar';
    return [{ key, problem: 'An API key needs both its SID and its secret.', fix: 'Name both, or neither.' }];
  },
  asksFor: ['publicUrl'],
  sender: { pattern: NUMBER, hint: 'a number with its country code and no spaces, such as "+15550123"' },
  chat: {
    directWith: (id) => id,
    pattern: /^\+\d{5,15}$/,
    hint: 'a number with its country code and no spaces, such as "+15550123"',
  },
  setupSteps: [
    'In the Twilio Console, get a number that can send SMS. To reach US numbers, register it for A2P 10DLC, or verify it if it is toll-free.',
    'Set "publicUrl" to the whole URL at which the internet reaches this webhook, such as https://bot.example.com/webhooks/twilio.',
    'On the number\'s page, set "A message comes in" to that URL with #rc=5&rp=all at its end, by HTTP POST. The ending makes Twilio retry.',
  ],
  consoleUrl: 'https://console.twilio.com',
  // An opt-out must outlast its person, or they could be written to again.
  personalNotes: ['opt-in:'],
  whileDown: "Twilio does not deliver it again, so it is fetched from Twilio's message log and answered once.",
  messagesPerHour: 60,
};
