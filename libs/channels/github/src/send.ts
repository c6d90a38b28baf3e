import { ChannelFailure, type HttpResponse, type Outgoing, type PaceRule, parseJson, type Sent } from '@gatehouse/core';
import { z } from 'zod';
import { id, pathsOf } from './address.js';
import { endsWithMarker, withMarker } from './marker.js';
import type { Api } from './transport.js';

const CLOCK_SKEW_MS = 15 * 60_000;

/** An account may create 80 comments a minute and 500 an hour. Each rule's burst and refill add up to one of these. */
export const PACE: PaceRule[] = [
  { key: 'minute', everyMs: 1000, burst: 20 },
  { key: 'hour', everyMs: 9000, burst: 100 },
];

const identified = z.object({ id });
const comments = z.array(z.object({ id, body: z.string().nullish(), user: identified.nullish() }));

export async function send(api: Api, { to, text, key }: Outgoing): Promise<Sent> {
  const response = await api('POST', pathsOf(to).create, { body: withMarker(text, key) });
  return { id: String(read(identified, response).id) };
}

export async function edit(api: Api, sent: Sent, { to, text, key }: Outgoing): Promise<void> {
  await api('PATCH', `${pathsOf(to).byId}/${encodeURIComponent(sent.id)}`, { body: withMarker(text, key) });
}

export async function findSent(api: Api, { to, key }: Pick<Outgoing, 'to' | 'key'>, since: Date) {
  const earliest = `${new Date(since.getTime() - CLOCK_SKEW_MS).toISOString().slice(0, 19)}Z`;
  let ourId: number | undefined;
  // Pages are counted here. The URL in GitHub's link would go around a proxy at apiBaseUrl.
  for (let page = 1; ; page++) {
    const response = await api('GET', `${pathsOf(to).list}?since=${earliest}&per_page=100&page=${page}`);
    const listed = read(comments, response);
    for (const comment of listed.filter(({ body }) => endsWithMarker(body ?? '', key))) {
      // Anyone can guess the next part's key from the last one's, and could so suppress that part.
      ourId ??= await accountId(api);
      if (comment.user?.id === ourId) return { id: String(comment.id) } satisfies Sent;
    }
    if (listed.length === 0 || !String(response.headers.link).includes('rel="next"')) return undefined;
  }
}

export async function probe(api: Api): Promise<void> {
  await accountId(api);
}

async function accountId(api: Api): Promise<number> {
  try {
    return read(identified, await api('GET', '/user')).id;
  } catch (error) {
    if (!(error instanceof ChannelFailure) || error.kind !== 'rejected') throw error;
    throw new ChannelFailure('credentials', `${error.message}. Check apiBaseUrl, and that the token is a user's.`);
  }
}

function read<Answer>(schema: z.ZodType<Answer>, { status, text }: HttpResponse): Answer {
  const { data } = schema.safeParse(parseJson(text));
  if (data) return data;
  throw new ChannelFailure('uncertain', `GitHub answered ${status} with a body that cannot be read.`);
}
