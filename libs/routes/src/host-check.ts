import type { FastifyRequest } from 'fastify';
import { Refused } from './errors.js';

const LOOPBACK = /^(::1|(::ffff:)?127\.[\d.]+)$/;
const OWN_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** A web page can post to loopback, and read the answer under a name of its own (DNS rebinding). It cannot know a key. */
export function checkHost(
  { public: isOpen, allowedHosts }: { public: boolean; allowedHosts?: string[] },
  { headers: { host = '', origin }, socket }: FastifyRequest,
  advice = 'List it in this exposure\'s "allowedHosts".',
): void {
  if (!allowedHosts && !(isOpen && LOOPBACK.test(socket.localAddress ?? '::1'))) return;
  const allowed = [...OWN_NAMES, ...(allowedHosts ?? [])];
  const isAllowed = (url: string) => allowed.includes(URL.parse(url)?.hostname ?? '');
  if (!isAllowed(`http://${host}`) || (origin && !isAllowed(origin)))
    throw new Refused(403, `The Host or Origin header names another host. ${advice}`);
}
