import { type ChannelType, parseProgramEvent, programAddressOf } from '@gatehouse/core';
import { descriptor } from './descriptor.js';
import { send } from './send.js';
import { verify } from './transport.js';

const http: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const { name, settings } = context;
    return {
      webhook: {
        verify: (request) => verify(request, context.credential('secret'), settings.toleranceSeconds),
        parse: (request) => parseProgramEvent(name, request),
        patienceMs: 10_000,
      },
      send: (message) => send(context, message),
      // A callback carries links, which need a `publicUrl`. A program that polls already knows where we are.
      files: { takes: ({ url }) => url !== undefined || !settings.callbackUrl, withText: true },
      deduplicates: true,
      addressOf: programAddressOf,
      requestTtlMs: settings.requestTTLSeconds * 1000,
    };
  },
};

export default http;
