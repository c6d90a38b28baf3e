import {
  type About,
  type Address,
  type ChannelContext,
  ChannelFailure,
  messageOf,
  type Outgoing,
  type PaceRule,
  type Sent,
} from '@gatehouse/core';
import type { SmsAddress } from './address.js';
import type { Settings } from './descriptor.js';
import type { OptOuts } from './opt-outs.js';
import { callbackUrlOf } from './public-url.js';
import { noteSent } from './receipts.js';
import { labelOf } from './render.js';
import { type Api, type Params, Rejection } from './transport.js';

const BAD_CALLBACK_URL = 21_609;
const OPTED_OUT = 21_610;
const LONGEST_VALIDITY_SECONDS = 36_000;

// Twilio queues what a number cannot send at once. A second between parts helps them to arrive in order.
export const pace = (to: Address): PaceRule[] => [
  { key: `to:${(to as SmsAddress).number}`, everyMs: 1000, burst: 1 },
  { key: 'account', everyMs: 20, burst: 20 },
];

export async function send(
  api: Api,
  optOuts: OptOuts,
  context: ChannelContext<Settings>,
  { to, text, key, part, files, about }: Outgoing,
): Promise<Sent> {
  const { number } = to as SmsAddress;
  const { log, settings, state } = context;
  if (await optOuts.has(number))
    throw new ChannelFailure('rejected', 'The person has opted out, until they send START');

  const form = {
    To: number,
    Body: text === '' ? undefined : (part ? labelOf(part.index, part.count) : '') + text,
    ...(settings.messagingServiceSid ? { MessagingServiceSid: settings.messagingServiceSid } : { From: api.number }),
    MediaUrl: files?.[0]?.url,
    StatusCallback: callbackUrlOf(context, key),
    ValidityPeriod: validityOf(about),
  };
  const { sid } = await create(api, form, context).catch(async (error: unknown) => {
    if (error instanceof Rejection && error.code === OPTED_OUT) await optOuts.add(number, Date.now());
    throw error;
  });
  if (!sid) throw new ChannelFailure('uncertain', 'Twilio gave the message no SID');
  // The message is out, so failing now would only send it twice.
  await noteSent(state, sid, key).catch((error: unknown) => log.warn({ cause: messageOf(error) }, 'Noted no send'));
  return { id: sid };
}

async function create(api: Api, form: Params, { log }: Pick<ChannelContext, 'log'>): Promise<{ sid?: string }> {
  try {
    return await api.post('/Messages.json', form);
  } catch (error) {
    if (!(error instanceof Rejection && error.code === BAD_CALLBACK_URL)) throw error;
    log.warn({}, 'Twilio refuses publicUrl for status callbacks, so a message that fails later goes unnoticed');
    return api.post('/Messages.json', { ...form, StatusCallback: undefined });
  }
}

/** A request for approval must not leave Twilio's queue after it has expired. */
function validityOf(about: About | undefined): number | undefined {
  if (about?.kind !== 'approval') return undefined;
  const seconds = Math.floor((Date.parse(about.request.expiresAt) - Date.now()) / 1000);
  return Math.min(Math.max(seconds, 1), LONGEST_VALIDITY_SECONDS);
}
