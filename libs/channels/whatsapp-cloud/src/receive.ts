import {
  type ChannelContext,
  type InboundEvent,
  sameSecret,
  type Sender,
  type WebhookAnswer,
  type WebhookRequest,
} from '@gatehouse/core';
import { keyOf, type WhatsAppAddress } from './address.js';
import { contentOf, contextOf } from './content.js';
import { parseUpdates, type Update } from './parse.js';
import { reasonOf, type Status } from './payload.js';
import { People, type Person } from './people.js';
import { noteSent } from './receipts.js';
import { isTemplateKey } from './window.js';

export function handshake({ url }: WebhookRequest, verifyToken: string): WebhookAnswer {
  const query = URL.parse(url)?.searchParams;
  const challenge = query?.get('hub.challenge');
  const isOurs = sameSecret(query?.get('hub.verify_token') ?? '', verifyToken);
  return isOurs && challenge && query?.get('hub.mode') === 'subscribe'
    ? { status: 200, body: challenge }
    : { status: 403, body: 'The verify token is wrong, or this is not a subscription.' };
}

/** The events of a notification, once what it tells of people and of our own messages has been noted. */
export async function receive(context: ChannelContext, { body }: WebhookRequest): Promise<InboundEvent[]> {
  const { state, log } = context;
  const updates = parseUpdates(body, context.credential('phoneNumberId'), log);
  const people = await People.load(state, updates.flatMap(peopleNeededFor));
  const receipts = new Map<string, string>();
  const events: InboundEvent[] = [];

  for (const update of updates) {
    if (update.kind === 'newIds') people.moved(update.who, update.now);
    if (update.kind === 'message') events.push(eventOf(update, people));
    if (update.kind !== 'status') continue;
    const { id, status, biz_opaque_callback_data: key } = update.status;
    if (!key) continue;
    receipts.set(key, id);
    if (status !== 'failed') continue;
    const reason = failureIn(update.status);
    // The reply behind a template is still held, and goes out if the person writes.
    if (isTemplateKey(key)) log.warn({ reason }, 'The reopenTemplate did not arrive');
    else {
      const origin = originOf(people.find(update.who));
      const sentAt = update.status.timestamp;
      events.push({ kind: 'bounce', platformId: `${id}:failed`, ...origin, replyTo: update.who, sentAt, key, reason });
    }
  }
  await Promise.all([people.save(), ...[...receipts].map(([key, id]) => noteSent(state, key, id))]);
  return events;
}

function peopleNeededFor(update: Update) {
  if (update.kind === 'newIds') return [update.who, update.now];
  return update.kind === 'message' || update.status.status === 'failed' ? [update.who] : [];
}

function eventOf({ who, message, name }: Extract<Update, { kind: 'message' }>, people: People): InboundEvent {
  const { id, timestamp, interactive } = message;
  const wroteAt = timestamp ?? Date.now();
  const replyTo: WhatsAppAddress = { ...who, messageId: id, wroteAt };
  const event = { platformId: id, ...originOf(people.wrote(who, wroteAt), name), replyTo, sentAt: timestamp };
  const tap = interactive?.button_reply ?? interactive?.list_reply;
  return tap
    ? { kind: 'press', ...event, value: tap.id }
    : { kind: 'message', ...event, ...contentOf(message), context: contextOf(message), addressed: true };
}

function originOf(person: Person, name = keyOf(person)) {
  const { senderId, threadKey, phone, userId } = person;
  // Meta's own pages show numbers with no plus, and people copy them from there.
  const aliases = [phone, phone?.slice(1), userId?.toLowerCase()].filter((alias) => alias !== undefined);
  const sender: Sender = { id: senderId, name, aliases };
  return { thread: { key: threadKey, isGroup: false }, sender };
}

function failureIn({ errors }: Status): string {
  return `WhatsApp could not deliver it: ${errors.map(reasonOf).join('; ') || 'it gave no reason'}`;
}
