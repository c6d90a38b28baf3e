import type { Outgoing, PaceRule, Sent } from '@gatehouse/core';
import { z } from 'zod';
import { id, pathsOf, threadOf } from './address.js';
import type { Auth } from './auth.js';
import { ownLogin } from './identity.js';
import { endsWithMarker, withMarker } from './marker.js';
import { pages, read, toTimestamp } from './transport.js';

const CLOCK_SKEW_MS = 15 * 60_000;

/** An account may create 80 comments a minute and 500 an hour. Each rule's burst and refill add up to one of these. */
export const PACE: PaceRule[] = [
  { key: 'minute', everyMs: 1000, burst: 20 },
  { key: 'hour', everyMs: 9000, burst: 100 },
];

const identified = z.object({ id });
const comment = z.object({ id, body: z.string(), user: z.object({ login: z.string() }) });

export async function send(auth: Auth, { to, text, key }: Outgoing): Promise<Sent> {
  const thread = threadOf(to);
  const response = await auth.in(thread)('POST', pathsOf(thread).create, { body: { body: withMarker(text, key) } });
  return { id: String(read(identified, response).id) };
}

export async function edit(auth: Auth, sent: Sent, { to, text, key }: Outgoing): Promise<void> {
  const thread = threadOf(to);
  const path = `${pathsOf(thread).byId}/${encodeURIComponent(sent.id)}`;
  await auth.in(thread)('PATCH', path, { body: { body: withMarker(text, key) } });
}

export async function findSent(
  auth: Auth,
  { to, key }: Pick<Outgoing, 'to' | 'key'>,
  since: Date,
): Promise<Sent | undefined> {
  const thread = threadOf(to);
  const list = `${pathsOf(thread).list}?since=${toTimestamp(since.getTime() - CLOCK_SKEW_MS)}`;
  let ourLogin: string | undefined;
  for await (const item of pages((path) => auth.in(thread)('GET', path), list)) {
    const { data } = comment.safeParse(item);
    if (!data || !endsWithMarker(data.body, key)) continue;
    // Anyone can guess the next part's key from the last one's, and could so suppress that part.
    ourLogin ??= await ownLogin(auth);
    if (data.user.login === ourLogin) return { id: String(data.id) };
  }
  return undefined;
}
