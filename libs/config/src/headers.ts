import { isObject, parseJson } from '@gatehouse/core';
import { rememberSecret } from '@gatehouse/telemetry';
import type { Secret } from './secret.js';

/** The present value of `headersEnvVar` or `headersFile`. Throws when it is unset, or cannot be sent. */
export function headersOf(secret: Secret | undefined): [string, string][] {
  if (!secret) return [];
  const text = secret.read();
  if (text === undefined) throw new Error(secret.whenUnset);
  const headers = parseJson(text);
  const isValue = (value: unknown) => typeof value === 'string' && /^[\x20-\x7e]*$/.test(value);
  if (!isObject(headers) || !Object.values(headers).every(isValue)) {
    throw new Error('Its headers must be a JSON object, such as {"Authorization": "Bearer ..."}.');
  }
  const entries = Object.entries(headers as Record<string, string>);
  // A server that refuses a token may quote it, without the "Bearer".
  for (const [, value] of entries) rememberSecret(value.split(' ').at(-1) as string);
  return entries;
}
