import type { ChannelType } from '@gatehouse/core';
import { Account } from './account.js';
import { addressOf } from './address.js';
import { descriptor } from './descriptor.js';
import { diagnose } from './diagnose.js';
import { download } from './fetch.js';
import { listen, preload } from './listen.js';
import { format } from './render.js';
import { MAX_FILE_BYTES, PACE, send, SMTP_TIMEOUT_MS } from './send.js';
import { SentMail } from './sent-mail.js';
import { submit } from './smtp.js';

const POLL_ALLOWANCE_MS = 60_000;

const email: ChannelType<typeof descriptor.settings.shape> = {
  descriptor,
  create(context) {
    const account = new Account(context);
    const sentMail = new SentMail(context.state);
    return {
      listen: (intake) => listen(account, sentMail, intake),
      listenPolicy: {
        silenceMs: context.settings.pollIntervalSeconds * 1000 + POLL_ALLOWANCE_MS,
        task: 'idle',
        preload,
      },
      download: (attachment, signal) => download(account, attachment, signal),
      format,
      send: (message) => send(account, sentMail, message),
      sendTimeoutMs: SMTP_TIMEOUT_MS,
      pace: () => PACE,
      addressOf,
      probe: () => submit(account, AbortSignal.timeout(SMTP_TIMEOUT_MS)),
      diagnose: () => diagnose(account),
      files: { takes: ({ size }) => size <= MAX_FILE_BYTES, withText: true },
      requestTtlMs: 3 * 24 * 60 * 60_000,
    };
  },
};

export default email;
