import { type ChannelDescriptor, exactHttpUrl, PROGRAM_IDS } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  callbackUrl: exactHttpUrl.optional().describe('Where replies are posted. Without it, poll for them'),
  toleranceSeconds: z.int().positive().max(86_400).default(300).describe("How far a request's timestamp may be off"),
  requestTTLSeconds: z
    .int()
    .positive()
    .max(31_536_000)
    .default(900)
    .describe('How long a request for approval stays open'),
});

export type Settings = z.output<typeof settings>;

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'HTTP',
  credentials: [
    {
      id: 'secret',
      label: 'Signing secret',
      hint: 'A long random text of your choice, which your program signs with',
      secret: true,
      usualEnvVar: 'HTTP_GATEWAY_SECRET',
    },
  ],
  settings,
  sender: { pattern: PROGRAM_IDS, hint: 'a userID that your program sends' },
  chat: { pattern: PROGRAM_IDS, hint: 'a threadID of your choice' },
  setupSteps: [
    'Sign each request: X-Timestamp, X-Nonce, and X-Signature, the hex HMAC-SHA256 of "<timestamp>.<nonce>.<body>".',
    'POST {"text": "hello", "userID": "...", "threadID": "..."} to /gateways/<name>/events.',
    'Take replies at callbackUrl, or poll /gateways/<name>/replies?threadID=...',
  ],
  whileDown: 'The request fails, and your program sends it again.',
  servesPrograms: true,
  trustsSecretHolder: true,
};
