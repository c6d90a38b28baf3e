import type { APIMessage } from 'discord-api-types/v10';
import { compareIds, isId } from './protocol.js';
import { type Api, unlessRejected } from './transport.js';

const PAGE_SIZE = 100;

/** A channel's messages after an id, oldest first. A channel that is gone or hidden has none. */
export async function* pagesAfter(api: Api, channelId: string, firstAfter: string): AsyncGenerator<APIMessage[]> {
  for (let after: string | undefined = firstAfter; after;) {
    const path = `/channels/${channelId}/messages?after=${after}&limit=${PAGE_SIZE}`;
    const newestFirst: APIMessage[] = (await api<APIMessage[]>('GET', path).catch(unlessRejected)) ?? [];
    const page = newestFirst.filter((message) => isId(message?.id)).sort((one, other) => compareIds(one.id, other.id));
    if (page.length > 0) yield page;
    after = newestFirst.length === PAGE_SIZE ? page.at(-1)?.id : undefined;
  }
}
