import { fastifyCookie } from '@fastify/cookie';
import type { Bot } from '@gatehouse/config';
import type { Bearer, Store } from '@gatehouse/store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { requireSameOrigin } from '../pages/same-site.js';

export interface Cookie {
  name: string;
  seconds: number;
}

export const SESSION: Cookie = { name: 'gatehouse_session', seconds: 7 * 86_400 };

export const isHttps = ({ headers }: FastifyRequest, { agent }: Bot): boolean =>
  headers['x-forwarded-proto'] === 'https' || (agent.publicUrl?.startsWith('https:') ?? false);

export const readCookie = ({ headers }: FastifyRequest, { name }: Cookie): string | undefined =>
  fastifyCookie.parse(headers.cookie ?? '')[name];

/** An empty value removes it. Lax, since people arrive from their provider and from links in chats. */
export function writeCookie(reply: FastifyReply, bot: Bot, { name, seconds }: Cookie, value: string): void {
  const lifetime = { path: '/', maxAge: value ? seconds : 0 };
  const secure = isHttps(reply.request, bot);
  void reply.header(
    'set-cookie',
    fastifyCookie.serialize(name, value, { ...lifetime, httpOnly: true, sameSite: 'lax', secure }),
  );
}

/** The member whose browser makes a request. A change that does not come from one of our pages is refused. */
export async function sessionOf(request: FastifyRequest, { tokens }: Store): Promise<Bearer | undefined> {
  const secret = readCookie(request, SESSION);
  if (!secret) return undefined;
  if (request.method !== 'GET' && request.method !== 'HEAD') requireSameOrigin(request);
  const bearer = await tokens.authenticate(secret);
  return bearer?.kind === 'session' ? bearer : undefined;
}
