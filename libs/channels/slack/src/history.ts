import type { Outgoing, Sent } from '@gatehouse/core';
import { compareTs, type Place, placeOf, sentOf, tsAt } from './address.js';
import { uploadNote } from './files.js';
import type { Client } from './transport.js';

const PAGE_SIZE = 200;
const CLOCK_SKEW_MS = 5 * 60_000;

export interface PastMessage {
  ts: string;
  reply_count?: number;
  files?: { id?: string }[];
  metadata?: { event_payload?: { key?: unknown } };
}

type Page = { messages?: PastMessage[]; response_metadata?: { next_cursor?: string } };

/** What a thread, or else the channel itself, has got since `oldest`. Oldest first. */
export async function messagesAfter({ api }: Client, place: Place, oldest: string, signal?: AbortSignal) {
  const { channel, threadTs: ts } = place;
  const messages: PastMessage[] = [];
  let cursor: string | undefined;
  do {
    const params = { channel, ts, oldest, cursor, limit: PAGE_SIZE, include_all_metadata: true };
    const page: Page = await api<Page>(ts ? 'conversations.replies' : 'conversations.history', params, { signal });
    messages.push(...(page.messages ?? []));
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
  // A thread's first message comes whatever its age.
  return messages
    .filter((message) => typeof message?.ts === 'string' && compareTs(message.ts, oldest) > 0)
    .sort((one, other) => compareTs(one.ts, other.ts));
}

export async function findSent(client: Client, { to, key }: Pick<Outgoing, 'to' | 'key'>, since: Date) {
  const place = placeOf(to);
  if (place.private) return undefined;
  const messages = await messagesAfter(client, place, tsAt(Math.max(0, since.getTime() - CLOCK_SKEW_MS)));
  const posted = messages.find(({ metadata }) => metadata?.event_payload?.key === key);
  if (posted) return sentOf(place.channel, posted.ts);

  const fileIds = messages.flatMap(({ files = [] }) => files.map(({ id }) => id));
  const id = fileIds.length > 0 ? await client.state.get<string>(uploadNote(key)) : undefined;
  return id && fileIds.includes(id) ? ({ id } satisfies Sent) : undefined;
}
