import type { Bearer, Store } from '@gatehouse/store';
import type { FastifyRequest } from 'fastify';

export function keysIn({ headers }: FastifyRequest): string[] {
  const given = [headers['x-api-key'], /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]];
  return given.filter((key) => typeof key === 'string');
}

/** The member who makes a request. Every way of signing in ends here. */
export async function principalOf(request: FastifyRequest, { tokens }: Store): Promise<Bearer | undefined> {
  for (const key of keysIn(request)) {
    const bearer = await tokens.authenticate(key);
    if (bearer) return bearer;
  }
  return undefined;
}
