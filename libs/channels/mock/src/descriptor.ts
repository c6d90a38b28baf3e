import { type ChannelDescriptor, DECISIONS, PROGRAM_IDS } from '@gatehouse/core';
import { z } from 'zod';

const settings = z.object({
  script: z
    .array(z.enum(DECISIONS).exclude(['edit']))
    .default([])
    .describe('What the requester answers to each request for approval, in turn'),
});

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Mock',
  credentials: [],
  settings,
  sender: { pattern: PROGRAM_IDS, hint: 'the userID that a test sends' },
  chat: { directWith: (id) => id, pattern: PROGRAM_IDS, hint: 'a threadID' },
  setupSteps: [
    'POST {"text": "hello", "userID": "...", "threadID": "..."} to /gateways/<name>/events.',
    'Read the replies at /gateways/<name>/replies?threadID=...',
    'Keep it to tests: it checks no signature, so whoever reaches the port can write as anyone and read every reply.',
  ],
  whileDown: 'The request fails.',
  servesPrograms: true,
};
