import { createHmac } from 'node:crypto';
import { type ChannelContext, sameSecret, type WebhookRequest } from '@gatehouse/core';
import type { Settings } from './descriptor.js';
import { possibleUrls } from './public-url.js';

export function hasValidSignature(context: ChannelContext<Settings>, { url, headers, body }: WebhookRequest): boolean {
  const given = headers['x-twilio-signature'];
  const signer = signerOf(context, String(headers['x-twilio-webhooks-signature-settings'] ?? ''));
  if (typeof given !== 'string' || !signer?.key) return false;

  const { hash, key } = signer;
  const fields = signedFields(body);
  return possibleUrls(context, url).some((signedUrl) =>
    sameSecret(given, createHmac(hash, key).update(signedUrl).update(fields).digest('base64')),
  );
}

function signerOf(context: ChannelContext<Settings>, settings: string) {
  const algorithm = /(?:^|,)\s*algorithm\s*=\s*([^,\s]+)/.exec(settings)?.[1]?.toUpperCase() ?? 'HMAC_SHA1';
  if (algorithm === 'HMAC_SHA1') return { hash: 'sha1', key: context.credential('authToken') };
  return algorithm === 'HMAC_SHA256' ? { hash: 'sha256', key: context.optionalCredential('signingSecret') } : undefined;
}

/** Each name with each of its distinct values, both in the order of code units. */
function signedFields(body: Buffer): string {
  const byName = Map.groupBy(new URLSearchParams(body.toString()), ([name]) => name);
  return [...byName.keys()]
    .sort()
    .flatMap((name) => [...new Set(byName.get(name)?.map(([, value]) => name + value))].sort())
    .join('');
}
