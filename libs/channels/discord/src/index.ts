import type { ChannelType } from '@gatehouse/core';
import { addressOf, isPublic } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { download, files } from './files.js';
import { Listener } from './listen.js';
import { format } from './render.js';
import { pace, Writer } from './send.js';
import { createApi } from './transport.js';

const discord: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const api = createApi(context);
    const listener = new Listener(context, api);
    const writer = new Writer(context, api);
    return {
      listen: (intake) => listener.listen(intake),
      // Discord asks for a heartbeat about every 41 s.
      listenPolicy: { silenceMs: 120_000 },
      download: (attachment, signal) => download(context, api, attachment, signal),
      format,
      send: (message) => writer.send(message),
      pace,
      addressOf,
      isPublic,
      findSent: (message, since) => writer.findSent(message, since),
      // A bot that may not read history is given an empty one.
      findSentMayMiss: true,
      async probe() {
        await api('GET', '/users/@me');
      },
      diagnose: () => diagnose(context, api),
      edit: (sent, message) => writer.edit(sent, message),
      editEveryMs: () => 1200,
      typing: { show: (to) => writer.showTyping(to), lastsMs: 10_000 },
      files,
      buttons: true,
      commandPrefix: () => `/${context.settings.commandName} `,
    };
  },
};

export default discord;
