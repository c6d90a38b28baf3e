import { type ChannelContext, ChannelFailure, messageOf } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';

const HOUR_MS = 3600_000;
const ANY_CONVERSATION = 'service-url';

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type TeamsAddress = {
  /** In a channel it ends in ";messageid=" and the id of the thread's first post. */
  conversationId: string;
  /** As Microsoft signed it. Absent where we write first. */
  serviceUrl?: string;
};

export const withoutPost = (conversationId: string): string => conversationId.replace(/;messageid=.*/, '');

export function addressOf(conversationId: string) {
  const address: TeamsAddress = { conversationId };
  return { thread: { key: conversationId, isGroup: conversationId.startsWith('19:') }, address };
}

const noteKeyOf = (conversationId: string) => `service-url:${withoutPost(conversationId)}`;

/** The connector that serves each conversation. Microsoft may move one, and only an activity tells where to. */
export class ServiceUrls {
  private readonly noted = new LRUCache<string, string>({ max: 10_000, ttl: HOUR_MS });

  constructor(private readonly context: Pick<ChannelContext, 'state' | 'log'>) {}

  /** Nothing waits for this: Teams may not repeat a message that we refuse while Postgres is away. */
  note({ conversationId, serviceUrl }: Required<TeamsAddress>): void {
    for (const key of [noteKeyOf(conversationId), ANY_CONVERSATION]) {
      if (this.noted.get(key) === serviceUrl) continue;
      this.noted.set(key, serviceUrl);
      this.context.state.set(key, serviceUrl).catch((error: unknown) => {
        this.noted.delete(key);
        this.context.log.warn({ error: messageOf(error) }, "Could not note a conversation's service URL");
      });
    }
  }

  async of({ conversationId, serviceUrl }: TeamsAddress): Promise<string> {
    const { state } = this.context;
    const url =
      (await state.get<string>(noteKeyOf(conversationId))) ?? serviceUrl ?? (await state.get<string>(ANY_CONVERSATION));
    if (url) return url;
    throw new ChannelFailure('rejected', 'Teams has not yet told the bot where to send. Write to the bot once.');
  }
}
