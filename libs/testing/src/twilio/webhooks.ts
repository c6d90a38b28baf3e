import { createRequire } from 'node:module';
import type { Delivery } from '../fake-platform.js';
import { webhookDelivery } from '../webhook-delivery.js';
import { AUTH_TOKEN } from './account.js';

export type TwilioFields = Record<string, string | string[]>;
export type TwilioDelivery = Required<Delivery>;

export interface Signing {
  /** What is signed, where it is not the URL that is asked for. */
  signedUrl?: string;
  /** Signs with HMAC-SHA256 and this shared key. */
  sharedKey?: string;
}

// Only this module of the SDK: the whole takes seconds to load.
const sdk = () =>
  createRequire(import.meta.url)('twilio/lib/webhooks/webhooks.js') as typeof import('twilio/lib/webhooks/webhooks.js');

/** A form that Twilio's own SDK has signed. */
export function createDelivery(url: string, fields: TwilioFields, { signedUrl = url, sharedKey }: Signing = {}) {
  const pairs = Object.entries(fields).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const body = new URLSearchParams(pairs as [string, string][]).toString();
  const algorithm = sharedKey ? 'HMAC_SHA256' : undefined;
  const headers = {
    'content-type': 'application/x-www-form-urlencoded',
    'x-twilio-signature': sdk().getExpectedTwilioSignature(sharedKey ?? AUTH_TOKEN, signedUrl, fields, algorithm),
    ...(algorithm && { 'x-twilio-webhooks-signature-settings': `key=webhooks_sharedkey_1,algorithm=${algorithm}` }),
  };
  return webhookDelivery({ webhookUrl: url }, headers, body);
}
