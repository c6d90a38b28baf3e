import type { ExposureConfig } from '@gatehouse/config';
import { sameSecret } from '@gatehouse/core';
import { checkHost, Refused } from '@gatehouse/routes';
import type { FastifyRequest } from 'fastify';
import { keysIn } from './admin/principal-of.js';

export function hasKey({ apiKey }: ExposureConfig, request: FastifyRequest): boolean {
  const expected = apiKey?.read();
  return expected !== undefined && keysIn(request).some((key) => sameSecret(key, expected));
}

/** An exposure is closed until it names a key or says that it is public. */
export function checkKey(exposure: ExposureConfig, request: FastifyRequest): void {
  checkHost(exposure, request);
  if (exposure.public) return;
  if (!exposure.apiKey?.read()) throw new Refused(401, 'This route is closed: it has no key set, and is not public.');
  if (!hasKey(exposure, request)) {
    throw new Refused(401, 'Send the key as "Authorization: Bearer <key>" or "X-API-Key: <key>".');
  }
}
