import type { ChannelDescriptor } from '@gatehouse/core';
import { z } from 'zod';

export const descriptor: ChannelDescriptor = {
  displayName: 'Terminal approvals',
  credentials: [],
  settings: z.object({}),
  sender: { pattern: /(?!)/, hint: 'nothing, since nobody writes to the agent here' },
  setupSteps: ['Run "gatehouse up" in a terminal. It asks there about each request for approval.'],
  asksInTerminal: true,
};
