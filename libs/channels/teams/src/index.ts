import type { ChannelType } from '@gatehouse/core';
import { addressOf, ServiceUrls } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { download, takes } from './files.js';
import { receive } from './receive.js';
import { format } from './render.js';
import { Roster } from './roster.js';
import { edit, pace, send, typingOn } from './send.js';
import { SigningKeys } from './signing-keys.js';
import { Tokens } from './token.js';
import { createConnector } from './transport.js';
import { verify } from './verify.js';

const teams: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const keys = new SigningKeys(context);
    const tokens = new Tokens(context);
    const serviceUrls = new ServiceUrls(context);
    const connector = createConnector(context, tokens, serviceUrls);
    const roster = new Roster(connector, context.log);
    return {
      webhook: {
        patienceMs: 15_000,
        verify: (request) => verify(context, keys, request),
        async parse(request) {
          return { events: await receive(context, { serviceUrls, roster }, request), answer: { status: 200 } };
        },
      },
      download: (attachment, signal) => download(context.fetchFile, tokens, attachment, signal),
      format,
      send: (message) => send(connector, message),
      // It may fetch a token, be refused, and fetch another.
      sendTimeoutMs: 20_000,
      pace,
      addressOf,
      async probe() {
        await tokens.renew();
      },
      diagnose: () => diagnose(context, tokens),
      edit: (sent, message) => edit(connector, sent, message),
      editEveryMs: () => 2000,
      typing: typingOn(connector),
      files: { takes },
      buttons: true,
    };
  },
};

export default teams;
