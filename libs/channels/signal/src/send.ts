import {
  type Address,
  type CallKind,
  type ChannelContext,
  ChannelFailure,
  isObject,
  messageOf,
  type Outgoing,
  type PaceRule,
  type Sent,
  type Typing,
} from '@gatehouse/core';
import { type SignalAddress, targetOf, threadOf } from './address.js';
import { notePrompt, thumbsHint } from './approvals.js';
import { sendFile } from './files.js';
import { styledTextOf } from './render.js';
import type { Daemon } from './transport.js';

/** The daemon answers only once it has encrypted the message for everyone in a group, and Signal has taken it. */
export const SEND_MS = 20_000;
const EDITABLE_MS = 23 * 3600_000;

// Signal publishes no limits. These keep to the pace of a quick person.
export function pace(to: Address, call: CallKind): PaceRule[] {
  const kind = call === 'typing' ? 'typing' : 'chat';
  return [
    { key: `${kind}:${threadOf(to).key}`, everyMs: 1000, burst: 5 },
    { key: 'account', everyMs: 100, burst: 10 },
  ];
}

export async function send(
  daemon: Daemon,
  { state, log }: Pick<ChannelContext, 'state' | 'log'>,
  message: Outgoing,
): Promise<Sent> {
  const { to, about, files: [file] = [] } = message;
  const params = paramsOf(message);
  const result = await (file ? sendFile(daemon, params, file) : daemon.call('send', params, { timeoutMs: SEND_MS }));
  const timestamp = isObject(result) ? result.timestamp : undefined;
  if (typeof timestamp !== 'number') throw new ChannelFailure('uncertain', 'signal-cli gave the send no timestamp');

  if (about?.kind === 'approval') {
    // The request is out, so failing now would only send it twice.
    await notePrompt(state, threadOf(to).key, timestamp, about.request).catch((error: unknown) =>
      log.warn({ cause: messageOf(error) }, 'A request for approval can be decided only by its word and code'),
    );
  }
  return { id: String(timestamp) };
}

export async function edit(daemon: Daemon, { id }: Sent, message: Outgoing): Promise<void> {
  const editTimestamp = Number(id);
  // The apps drop an edit that comes after a day, and nobody tells us.
  if (Date.now() - editTimestamp > EDITABLE_MS) throw new ChannelFailure('rejected', 'The message is too old to edit');
  await daemon.call('send', { ...paramsOf(message), editTimestamp }, { timeoutMs: SEND_MS });
}

export function typing(daemon: Daemon): Typing {
  return {
    lastsMs: 15_000,
    async show(to: SignalAddress) {
      if (!to.isNoteToSelf) await daemon.call('sendTyping', targetOf(to));
    },
  };
}

function paramsOf({ to, text, part = { index: 1, count: 1 }, about }: Outgoing) {
  const address: SignalAddress = to;
  const { message, textStyle } = styledTextOf(text);
  const quote = part.index === 1 ? address.quote : undefined;
  const hint =
    about?.kind === 'approval' && part.index === part.count ? thumbsHint(about.request.allowedDecisions) : '';
  return {
    ...targetOf(address),
    message: message + hint,
    textStyle: textStyle.length > 0 ? textStyle : undefined,
    quoteAuthor: quote?.author,
    quoteTimestamp: quote?.timestamp,
    // Otherwise it is filed as the owner's own note, and their phone stays silent.
    notifySelf: address.isNoteToSelf,
  };
}
