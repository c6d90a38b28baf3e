import { Refused } from '@gatehouse/routes';
import type { FastifyRequest } from 'fastify';

/** For routes that honour a cookie. SameSite alone would let in a page on another port or subdomain. */
export function refuseOtherSites({ headers }: FastifyRequest): void {
  const site = headers['sec-fetch-site'];
  // Browsers leave that header out over plain HTTP, but for loopback.
  const isOurs = site
    ? site === 'same-origin' || site === 'none'
    : headers.origin === undefined || URL.parse(headers.origin)?.host === headers.host;
  if (!isOurs) throw new Refused(403, 'A page of another site may not call this route.');
}
