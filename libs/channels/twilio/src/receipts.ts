import type { Bounce, ChannelState, Outgoing, Sent } from '@gatehouse/core';
import { placeOf, type SmsAddress } from './address.js';
import type { Report } from './parse.js';
import type { Api, LoggedMessage } from './transport.js';

// Longer than a delivery is retried.
const KEEP_MS = 2 * 24 * 3600_000;
const CLOCK_SKEW_MS = 30_000;
const ADDED_TO_BODY = /^(Sent from your Twilio trial account - )?(\(\d+\/\d+\) )?/;
const REASONS: Record<string, string> = {
  21610: 'the person has opted out',
  30003: 'the phone cannot be reached',
  30004: 'the message was blocked',
  30005: 'the number is unknown',
  30006: 'the number is a landline, or its carrier cannot be reached',
  30007: 'the carrier filtered the message',
  30019: 'the message is too large for the carrier',
  30032: 'the toll-free number is not verified',
  30034: 'the number is not registered for A2P 10DLC',
  30036: 'the message expired in the queue',
};

const sentKey = (sid: string) => `sent:${sid}`;

/** Twilio keeps no key of ours with a message, so we note whose each is: after its send, and when it is reported on. */
export const noteSent = (state: ChannelState, sid: string, key: string): Promise<void> =>
  state.set(sentKey(sid), key, { keepMs: KEEP_MS });

/** Only a failure is an event, so reports that come out of order move nothing backwards. */
export function bounceOf({ sid, key, to, status, errorCode }: Report, number: string): Bounce | undefined {
  if (status !== 'failed' && status !== 'undelivered') return undefined;
  const error = errorCode && [`error ${errorCode}`, REASONS[errorCode]].filter(Boolean).join(': ');
  const reason = `Twilio reports the message as ${status}${error ? ` (${error})` : ''}`;
  return { kind: 'bounce', platformId: `${sid}:${status}`, ...placeOf(number, to), key, reason };
}

/** The message that is noted under the key, or else one with the same text that is noted under none. */
export async function findSent(
  api: Api,
  state: ChannelState,
  { to, key, text }: Pick<Outgoing, 'to' | 'key' | 'text'>,
  since: Date,
): Promise<Sent | undefined> {
  const { number } = to as SmsAddress;
  const from = since.getTime() - CLOCK_SKEW_MS;
  // With no filter by date, under which a queued message may not show.
  const recent = (await api.messagesBackTo(from, { To: number })).filter(
    (message) => message.to === number && message.direction !== 'inbound' && Date.parse(message.date_created) >= from,
  );
  const keys = await Promise.all(recent.map(({ sid }) => state.get<string>(sentKey(sid))));
  const bare = (body: string | null) => (body ?? '').replace(ADDED_TO_BODY, '').trim();
  const looksLikeIt = (message: LoggedMessage) =>
    bare(message.body) === bare(text) && (message.from === api.number || !!message.messaging_service_sid);

  const found = recent[keys.indexOf(key)] ?? recent.find((message, index) => !keys[index] && looksLikeIt(message));
  if (!found) return undefined;
  await noteSent(state, found.sid, key);
  return { id: found.sid };
}
