import { type ChannelType, hasHubSignature } from '@gatehouse/core';
import { addressOf } from './address.js';
import { descriptor } from './descriptor.js';
import { parseWebhook } from './parse.js';
import { format } from './render.js';
import { edit, findSent, PACE, probe, send } from './send.js';
import { createApi } from './transport.js';

const github: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const api = createApi(context);
    // Operators also write it as `@name` or `name[bot]`.
    const botName = () => context.credential('botName').replace(/^@|\[bot\]$/g, '');
    return {
      webhook: {
        patienceMs: 10_000,
        verify: (request) => hasHubSignature(request, context.credential('webhookSecret')),
        parse(request) {
          const message = parseWebhook(request, botName().toLowerCase());
          return { events: message ? [message] : [], answer: { status: 200 } };
        },
      },
      format,
      send: (message) => send(api, message),
      edit: (sent, message) => edit(api, sent, message),
      findSent: (message, since) => findSent(api, message, since),
      probe: () => probe(api),
      pace: () => PACE,
      addressOf,
      keywordPrefix: () => `@${botName()} `,
    };
  },
};

export default github;
