import { type ChannelType, parseProgramEvent } from '@gatehouse/core';
import { descriptor } from './descriptor.js';

/** A channel for tests, with no platform behind it. The record of its deliveries is what it shows. */
const mock: ChannelType = {
  descriptor,
  create: ({ name }) => ({
    webhook: { verify: () => true, parse: (request) => parseProgramEvent(name, request), patienceMs: 10_000 },
    send: async ({ key }) => ({ id: key }),
    // A send has no effect but its record, so after a crash there is never anything to find.
    findSent: async () => undefined,
  }),
};

export default mock;
