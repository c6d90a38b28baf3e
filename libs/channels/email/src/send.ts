import { Readable } from 'node:stream';
import {
  FILE_TIMEOUT_MS,
  type NoticeName,
  type Outgoing,
  type OutgoingFile,
  type PaceRule,
  type Sent,
} from '@gatehouse/core';
import type { Account } from './account.js';
import type { EmailAddress, RequestRef } from './address.js';
import { htmlToText } from './html-text.js';
import { escapeHtml } from './render.js';
import { messageIdOf, REQUEST_TAG, type SentMail } from './sent-mail.js';
import { ContentRefused, submit } from './smtp.js';
import { oneLine } from './words.js';

/** Servers pause before their greeting, and scan a mail before they take it. */
export const SMTP_TIMEOUT_MS = 20_000;
/** Base64 makes this a little under the 25 MB that large providers take. */
export const MAX_FILE_BYTES = 18_000_000;
/** Within Microsoft 365's 30 a minute. */
export const PACE: PaceRule[] = [{ key: 'mailbox', everyMs: 3000, burst: 10 }];

const ASKS_AGAIN: (NoticeName | undefined)[] = ['decisionUnclear', 'decisionNotOffered', 'decisionNeedsArguments'];
const REPLY_PREFIXES = /^(?:(?:re|aw|sv|antw) ?: *)+/i;

export async function send(account: Account, sentMail: SentMail, message: Outgoing): Promise<Sent> {
  const { key, files = [] } = message;
  const deadline = AbortSignal.timeout(files.length > 0 ? FILE_TIMEOUT_MS : SMTP_TIMEOUT_MS);
  const { to, thread } = message.to as EmailAddress;
  const from = account.from.address;
  // First, since an answer or a bounce can come before the server's own word.
  await sentMail.note({ key, to, thread, request: requestOf(message) });

  const sendWith = async (attached: OutgoingFile[]) =>
    submit(account, deadline, { from, to, open: await compose(account, message, attached) });
  const fitting = filesThatFit(files);
  try {
    await sendWith(fitting);
  } catch (error) {
    if (!(error instanceof ContentRefused) || fitting.length === 0) throw error;
    account.context.log.warn({ cause: error.message }, 'Sending a mail without its files, which the server refused');
    await sendWith([]);
  }
  return { id: messageIdOf(key, from) };
}

function filesThatFit(files: OutgoingFile[]): OutgoingFile[] {
  let room = MAX_FILE_BYTES;
  return files.filter(({ size }) => size <= room && (room -= size) >= 0);
}

/** The request that a reply to this mail answers. */
function requestOf({ about, to }: Outgoing): RequestRef | undefined {
  if (about?.kind === 'approval') return { id: about.request.requestID, code: about.request.code };
  return about?.kind === 'notice' && ASKS_AGAIN.includes(about.notice) ? (to as EmailAddress).request : undefined;
}

async function compose(account: Account, message: Outgoing, attached: OutgoingFile[]): Promise<() => Readable> {
  const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
  const { to, references } = message.to as EmailAddress;
  const leftOut = (message.files ?? []).filter((file) => !attached.includes(file)).map(({ name }) => escapeHtml(name));
  const html = message.text + (leftOut.length > 0 ? `<p>Could not be attached: ${leftOut.join(', ')}</p>` : '');
  const text = await htmlToText(html, 'ours');
  const { from } = account;

  return () =>
    new MailComposer({
      from,
      to: { name: '', address: to },
      subject: subjectOf(message, text),
      messageId: messageIdOf(message.key, from.address),
      inReplyTo: references?.at(-1),
      references,
      headers: { 'Auto-Submitted': references ? 'auto-replied' : 'auto-generated', 'X-Auto-Response-Suppress': 'All' },
      text,
      html,
      attachments: attached.map((file) => ({
        filename: file.name,
        contentType: file.type,
        contentDisposition: 'attachment',
        contentTransferEncoding: 'base64',
        content: Readable.from(file.open(), { objectMode: false }),
      })),
      disableFileAccess: true,
      disableUrlAccess: true,
    })
      .compile()
      .createReadStream();
}

function subjectOf(message: Outgoing, text: string): string {
  const { subject } = message.to as EmailAddress;
  const opening = oneLine(text.trimStart().split('\n', 1)[0] ?? '', 70) || (message.files?.[0]?.name ?? '');
  const topic = subject === undefined ? opening : `Re: ${subject.replace(REPLY_PREFIXES, '')}`;
  const request = requestOf(message);
  return oneLine(`${topic.replace(REQUEST_TAG, '')} ${request ? `[gatehouse:${request.id}]` : ''}`, Infinity);
}
