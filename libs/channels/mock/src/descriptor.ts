import type { ChannelDescriptor } from '@gatehouse/core';
import { z } from 'zod';

export const descriptor: ChannelDescriptor = {
  displayName: 'Mock',
  credentials: [],
  settings: z.object({}),
  sender: { pattern: /^[!-~][ -~]*$/, hint: 'the userID that a test sends' },
  setupSteps: [
    'POST {"text": "hello", "userID": "...", "threadID": "..."} to /gateways/<name>/events.',
    'Read the replies at /gateways/<name>/replies?threadID=...',
    'Keep it to tests: it checks no signature, so whoever reaches the port can write as anyone and read every reply.',
  ],
  servesPrograms: true,
};
