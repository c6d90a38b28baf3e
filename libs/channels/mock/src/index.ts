import { type ChannelType, parseProgramEvent, programAddressOf } from '@gatehouse/core';
import { descriptor } from './descriptor.js';

/** A channel for tests, with no platform behind it. The record of its deliveries is what it shows. */
const mock: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create({ name, settings }) {
    const script = [...settings.script];
    return {
      webhook: { verify: () => true, parse: (request) => parseProgramEvent(name, request), patienceMs: 10_000 },
      send: async ({ key }) => ({ id: key }),
      files: { takes: () => true, withText: true },
      deduplicates: true,
      addressOf: programAddressOf,
      scriptedDecision: () => script.shift(),
    };
  },
};

export default mock;
