import type { ChannelType } from '@gatehouse/core';
import { addressOf, locate, placeOf } from './address.js';
import { app } from './app.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { download, takesFile, upload } from './files.js';
import { findSent } from './history.js';
import { listen } from './listen.js';
import { streamOn, typingOn } from './live.js';
import { EDIT_EVERY_MS, pace } from './pace.js';
import { format } from './render.js';
import { edit, send } from './send.js';
import { sendPrivately } from './send-privately.js';
import { clientOf } from './transport.js';

const slack: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  app,
  locate,
  create(context) {
    const client = clientOf(context);
    return {
      listen: (intake) => listen(client, intake),
      listenPolicy: { silenceMs: 60_000, overlaps: true },
      download: (attachment, signal) => download(client, attachment, signal),
      format,
      send(message) {
        if (placeOf(message.to).private) return sendPrivately(client, message);
        const [file] = message.files ?? [];
        return file ? upload(client, message, file) : send(client, message);
      },
      pace,
      addressOf,
      isPublic: (to) => placeOf(to).shared === true,
      findSent: (message, since) => findSent(client, message, since),
      async probe() {
        await client.api('auth.test');
      },
      diagnose: () => diagnose(client),
      edit: (sent, message) => edit(client, sent, message),
      editEveryMs: () => EDIT_EVERY_MS,
      stream: streamOn(client),
      typing: typingOn(client),
      cards: true,
      files: { takes: takesFile },
      buttons: true,
      commandPrefix: () => `/${context.settings.commandName} `,
    };
  },
};

export default slack;
