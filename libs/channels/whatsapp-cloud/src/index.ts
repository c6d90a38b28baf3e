import { type ChannelType, hasHubSignature } from '@gatehouse/core';
import { addressOf } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose, ourNumber } from './diagnose.js';
import { download, kindOf } from './media.js';
import { sentWith } from './receipts.js';
import { handshake, receive } from './receive.js';
import { format } from './render.js';
import { pace, send, typingOn } from './send.js';
import { Graph } from './transport.js';
import { withinWindow } from './window.js';

const whatsapp: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const graph = new Graph(context);
    async function probe() {
      await ourNumber(graph);
    }
    return {
      webhook: {
        shared: true,
        patienceMs: 3000,
        handshake: (request) => handshake(request, context.credential('verifyToken')),
        verify: (request) => hasHubSignature(request, context.credential('appSecret')),
        parse: async (request) => ({ events: await receive(context, request), answer: { status: 200 } }),
      },
      download: (attachment, signal) => download(context, graph, attachment, signal),
      format,
      send: (message) => withinWindow(context, graph, message.to, (to) => send(graph, { ...message, to })),
      pace,
      addressOf,
      async findSent({ key }) {
        const sent = await sentWith(context.state, key);
        // While Meta is away, the lack of a status shows nothing.
        if (!sent) await probe();
        return sent;
      },
      findSentMayMiss: true,
      probe,
      diagnose: () => diagnose(context, graph),
      typing: typingOn(graph),
      files: { takes: (file) => kindOf(file) !== undefined },
      buttons: true,
    };
  },
};

export default whatsapp;
