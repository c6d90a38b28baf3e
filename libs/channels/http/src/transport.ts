import { createHmac, randomUUID } from 'node:crypto';
import {
  ChannelFailure,
  type HttpResponse,
  retryAfterMs,
  sameSecret,
  type Proof,
  type WebhookRequest,
} from '@gatehouse/core';

function signatureOf(secret: string, timestamp: string, nonce: string, body: Buffer | string): string {
  return createHmac('sha256', secret).update(`${timestamp}.${nonce}.`).update(body).digest('hex');
}

export function verify({ headers, body }: WebhookRequest, secret: string, toleranceSeconds: number): Proof {
  const { 'x-timestamp': timestamp, 'x-nonce': nonce, 'x-signature': signature } = headers;
  if (typeof timestamp !== 'string' || typeof nonce !== 'string' || typeof signature !== 'string' || !nonce)
    return false;
  const isTimely = /^\d+$/.test(timestamp) && Math.abs(Date.now() / 1000 - Number(timestamp)) <= toleranceSeconds;
  if (!isTimely || !sameSecret(signature.toLowerCase(), signatureOf(secret, timestamp, nonce, body))) return false;
  // A timestamp that is ahead stays valid for twice the tolerance.
  return { nonce, keepMs: 2 * toleranceSeconds * 1000 };
}

export function signedHeaders(secret: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const nonce = randomUUID();
  return {
    'content-type': 'application/json',
    'x-timestamp': timestamp,
    'x-nonce': nonce,
    'x-signature': signatureOf(secret, timestamp, nonce, body),
  };
}

/** A receiver deduplicates by the event's id, so its 5xx is simply tried again for as long as it is down. */
export function failureOf({ status, headers }: HttpResponse): ChannelFailure | undefined {
  if (status < 300) return undefined;
  const message = `The callback answered ${status}`;
  if (status === 401) return new ChannelFailure('credentials', `${message}. Check that it has the same secret.`);
  if (status >= 500 || status === 408 || status === 429)
    return new ChannelFailure('retry', message, { retryAfterMs: retryAfterMs(headers) });
  return new ChannelFailure('rejected', message);
}
