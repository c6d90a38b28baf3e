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

/** For a change that a session makes: a request that says nothing of where it comes from is refused too. */
export function requireSameOrigin(request: FastifyRequest): void {
  refuseOtherSites(request);
  const { headers } = request;
  if (!headers['sec-fetch-site'] && !headers.origin)
    throw new Refused(403, 'This call must come from a page of this site, with its Origin header.');
}
