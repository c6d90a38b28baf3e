import { hash } from 'node:crypto';
import { type Bounce, type InboundEvent, type InboundMessage, messageOf, type Sender } from '@gatehouse/core';
import type { EmailAddress } from './address.js';
import { mayBeBounce, readBounce } from './bounce.js';
import { type Content, MAX_HEADER_BYTES, type StoredMail } from './fetch.js';
import { type MailHeaders, readHeaders } from './headers.js';
import { splitHistory } from './quotes.js';
import { type Dropped, type Rules, screen } from './screening.js';
import { looksOurs, REQUEST_TAG, type SentMail } from './sent-mail.js';

const MAX_REFERENCES = 20;
const MAX_HISTORY_LENGTH = 10_000;
const FORWARDED = /^(fwd?|wg|tr|rv|enc) ?:/i;
const UNREADABLE: Content = { text: '[The content of this mail could not be read.]', isCut: false, attachments: [] };

const digestOf = (text: string) => hash('sha256', text, 'base64url').slice(0, 22);

/** The event that a mail is, or why it is none. The body of a mail that is dropped is not fetched. */
export async function parseMail(mail: StoredMail, rules: Rules, sentMail: SentMail): Promise<InboundEvent | Dropped> {
  // A second From could lie beyond what was fetched.
  if (mail.header.length >= MAX_HEADER_BYTES) return { reason: 'Its headers are too long.', level: 'warn' };
  const headers = await readHeaders(mail.header).catch(messageOf);
  if (typeof headers === 'string') return { reason: `Its headers cannot be read: ${headers}`, level: 'warn' };

  const bounce = mayBeBounce(headers) ? await bounceOf(mail, headers, sentMail) : undefined;
  if (bounce) return bounce;
  const sender = screen(headers, rules);
  return 'reason' in sender ? sender : messageFrom(sender, mail, headers, rules, sentMail);
}

/** Nothing signs a bounce. Its proof is the id of a mail that we sent, which cannot be guessed. */
async function bounceOf(mail: StoredMail, headers: MailHeaders, sentMail: SentMail): Promise<Bounce | undefined> {
  const report = readBounce(headers, await mail.opening());
  const sent = await sentMail.find(report?.messageId);
  if (!report || !sent) return undefined;
  const { key, to, thread } = sent;
  return {
    kind: 'bounce',
    platformId: `bounce:${key}`,
    thread: { key: thread, isGroup: false },
    sender: { id: to, name: to },
    replyTo: { to, thread } satisfies EmailAddress,
    sentAt: mail.arrivedAt,
    key,
    reason: report.reason,
  };
}

async function messageFrom(
  sender: Sender,
  mail: StoredMail,
  headers: MailHeaders,
  rules: Rules,
  sentMail: SentMail,
): Promise<InboundMessage> {
  const { subject } = headers;
  const [ownId] = headers.ids('message-id');
  const identity = ownId ?? `${mail.size} ${mail.header.toString()}`;
  const [listed, [parentId = listed.at(-1)]] = [headers.ids('references'), headers.ids('in-reply-to')];
  const earlier = listed.length > 0 ? listed : parentId ? [parentId] : [];

  const parent = await sentMail.find(parentId);
  const known = parent ?? (await sentMail.find(earlier.findLast(looksOurs)));
  const isFollowUp = known?.to === sender.id;
  // Anyone can name any thread, so a thread belongs to one sender.
  const thread = isFollowUp ? known.thread : `${sender.id}:${digestOf(earlier[0] ?? identity)}`;
  const taggedId = [...subject.matchAll(REQUEST_TAG)].at(-1)?.[1];
  const request = parent ? parent.request : taggedId ? await sentMail.request(taggedId) : undefined;

  const { text: whole, isCut, attachments } = (await mail.content()) ?? UNREADABLE;
  const authors = isFollowUp ? [sender.id, ...rules.ownAddresses] : undefined;
  const keepsQuotes = FORWARDED.test(subject) && !request;
  const { fresh, history } = keepsQuotes
    ? { fresh: whole.trim(), history: '' }
    : await splitHistory(whole, earlier.length > 0 || !!request, authors);
  const isAllInSubject = !fresh && attachments.length === 0 && earlier.length === 0 && !request;
  const context = [
    !isFollowUp && !isAllInSubject && subject && `Subject: ${subject}`,
    // The agent has the history of a thread that it has written in.
    !isFollowUp && history && `The mail quotes:\n${history.slice(0, MAX_HISTORY_LENGTH).toWellFormed()}`,
    isCut && !history && 'The mail is too long, and only its start is shown.',
  ];

  const chain = ownId ? [...earlier, ownId] : earlier;
  const references = chain.toSpliced(1, chain.length - MAX_REFERENCES);
  return {
    kind: 'message',
    // Not its UID, which changes when the inbox is rebuilt.
    platformId: `${sender.id}:${digestOf(identity)}`,
    thread: { key: thread, isGroup: false },
    sender,
    replyTo: { to: sender.id, thread, subject, references, request } satisfies EmailAddress,
    sentAt: mail.arrivedAt,
    text: isAllInSubject ? subject : fresh,
    context: context.filter(Boolean).join('\n') || undefined,
    addressed: true,
    attachments: attachments.length > 0 ? attachments : undefined,
    answers: request?.code,
  };
}
