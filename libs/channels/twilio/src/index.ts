import type { ChannelType } from '@gatehouse/core';
import { placeOf } from './address.js';
import { createCatchUp } from './catch-up.js';
import { descriptor } from './descriptor.js';
import { diagnose, probe } from './diagnose.js';
import { download, files } from './media.js';
import { OptOuts } from './opt-outs.js';
import { findSent } from './receipts.js';
import { formatOf } from './render.js';
import { pace, send } from './send.js';
import { Api } from './transport.js';
import { createWebhook } from './webhook.js';

const twilio: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const api = new Api(context);
    const optOuts = new OptOuts(context.state);
    return {
      webhook: createWebhook(api, optOuts, context),
      catchUp: createCatchUp(api, optOuts, context.settings),
      download: (attachment, signal) => download(api, context, attachment, signal),
      format: formatOf(context.settings.maxParts),
      send: (message) => send(api, optOuts, context, message),
      pace,
      addressOf(chat) {
        const { thread, replyTo } = placeOf(api.number, chat);
        return { thread, address: replyTo };
      },
      findSent: (message, since) => findSent(api, context.state, message, since),
      // Twilio does not say how soon a message shows in its log.
      findSentMayMiss: true,
      probe: () => probe(api),
      diagnose: () => diagnose(api, context),
      files,
    };
  },
};

export default twilio;
