import { createHmac } from 'node:crypto';
import { sameSecret } from '../secrets.js';
import type { WebhookRequest } from './intake.js';

/** `X-Hub-Signature-256`: "sha256=" and the hex HMAC of the raw body. */
export function hasHubSignature({ headers, body }: WebhookRequest, secret: string): boolean {
  const given = headers['x-hub-signature-256'];
  if (typeof given !== 'string' || secret === '') return false;
  return sameSecret(given, `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
}
