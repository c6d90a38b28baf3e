import type { ExposureConfig } from '@gatehouse/config';
import { Refused } from '@gatehouse/routes';
import { localhostAllowedHostnames, validateHostHeader, validateOriginHeader } from '@modelcontextprotocol/server';
import type { FastifyRequest } from 'fastify';

const LOOPBACK = /^(::1|(::ffff:)?127\.[\d.]+)$/;

/** A web page can reach loopback under a name of its own (DNS rebinding). It cannot know a key. */
export function checkHost(exposure: ExposureConfig, { headers, socket }: FastifyRequest): void {
  const { allowedHosts } = exposure;
  const isOpenOnLoopback = exposure.public && LOOPBACK.test(socket.localAddress ?? '::1');
  if (!allowedHosts && !isOpenOnLoopback) return;
  const allowed = [...localhostAllowedHostnames(), ...(allowedHosts ?? [])];
  if (!validateHostHeader(headers.host, allowed).ok || !validateOriginHeader(headers.origin, allowed).ok) {
    throw new Refused(403, 'The Host or Origin header names a host that is not in this exposure\'s "allowedHosts".');
  }
}
