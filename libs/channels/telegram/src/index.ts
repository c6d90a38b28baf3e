import type { ChannelType } from '@gatehouse/core';
import { addressOf } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { download, files } from './files.js';
import { listen } from './listen.js';
import { editEveryMs, pace } from './pace.js';
import { format } from './render.js';
import { edit, send, typing } from './send.js';
import { createBotApi } from './transport.js';

const telegram: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const api = createBotApi(context);
    return {
      listen: (intake) => listen(api, context, intake),
      listenPolicy: { silenceMs: 60_000, task: 'poll' },
      download: (attachment, signal) => download(api, context, attachment, signal),
      format,
      files,
      send: (message) => send(api, message),
      pace,
      async probe() {
        await api('getMe', {});
      },
      diagnose: () => diagnose(api),
      edit: (sent, message) => edit(api, sent, message),
      editEveryMs,
      typing: typing(api),
      buttons: true,
      addressOf,
      isPublic: (to) => to.isPublic === true,
    };
  },
};

export default telegram;
