import type { ChannelType } from '@gatehouse/core';
import { addressOf } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose, listDevices } from './diagnose.js';
import { download, files } from './files.js';
import { Listener, listenPolicy } from './listen.js';
import { format } from './render.js';
import { edit, pace, send, SEND_MS, typing } from './send.js';
import { Daemon } from './transport.js';

const signal: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const daemon = new Daemon(context);
    const listener = new Listener(daemon, context);
    return {
      listen: (intake) => listener.listen(intake),
      listenPolicy,
      download: (attachment, aborted) => download(daemon, attachment, aborted),
      format,
      send: (message) => send(daemon, context, message),
      sendTimeoutMs: SEND_MS,
      pace,
      addressOf,
      async probe() {
        await listDevices(daemon);
      },
      diagnose: () => diagnose(daemon, context.settings),
      // With no `editEveryMs`: the apps take about ten edits of a message, too few for a reply to grow by.
      edit: (sent, message) => edit(daemon, sent, message),
      typing: typing(daemon),
      files,
    };
  },
};

export default signal;
