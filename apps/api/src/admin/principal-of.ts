import type { Bearer, Store } from '@gatehouse/store';
import type { FastifyRequest } from 'fastify';
import { sessionOf } from '../console/session.js';

export function keysIn({ headers }: FastifyRequest): string[] {
  const given = [headers['x-api-key'], /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]];
  return given.filter((key) => typeof key === 'string');
}

/** The member who makes a request. Every way of signing in ends here. */
export async function principalOf(request: FastifyRequest, store: Store): Promise<Bearer | undefined> {
  for (const key of keysIn(request)) {
    const bearer = await store.tokens.authenticate(key);
    if (bearer) return bearer;
  }
  return keysIn(request).length > 0 ? undefined : sessionOf(request, store);
}
