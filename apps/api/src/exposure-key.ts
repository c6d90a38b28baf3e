import type { ExposureConfig } from '@gatehouse/config';
import { sameSecret } from '@gatehouse/core';
import { checkHost, Refused } from '@gatehouse/routes';
import type { FastifyRequest } from 'fastify';

/** An exposure is closed until it names a key or says that it is public. */
export function checkKey(exposure: ExposureConfig, request: FastifyRequest): void {
  checkHost(exposure, request);
  const { headers } = request;
  if (exposure.public) return;
  const expected = exposure.apiKey?.read();
  if (!expected) throw new Refused(401, 'This route is closed: it has no key set, and is not public.');
  const given = [headers['x-api-key'], /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]];
  if (!given.some((key) => typeof key === 'string' && sameSecret(key, expected))) {
    throw new Refused(401, 'Send the key as "Authorization: Bearer <key>" or "X-API-Key: <key>".');
  }
}
