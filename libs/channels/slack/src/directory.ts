import { messageOf, settlesWithin } from '@gatehouse/core';
import type { ConversationsInfoResponse, UsersInfoResponse } from '@slack/web-api';
import { LRUCache } from 'lru-cache';
import type { Client } from './transport.js';

/** A person or a channel. */
export type Entry = { name?: string; team?: string; email?: string };

const MAX_ENTRIES = 1000;
const MAX_IDS_AT_ONCE = 6;
const KEEP_MS = 10 * 60_000;
const KEEP_FAILURE_MS = 10_000;
// Of the three seconds in which Slack wants its acknowledgement.
const PATIENCE_MS = 1000;

export class Directory {
  // It takes all its room when it is made, which an idle connection should not pay for.
  private cache?: LRUCache<string, Promise<Entry | undefined>>;

  constructor(private readonly client: Client) {}

  /** Never fails. What Slack is slow to tell is left out, and is there for the next message. */
  async lookUp(ids: string[]): Promise<Map<string, Entry>> {
    const known = new Map<string, Entry>();
    const lookups = [...new Set(ids)].slice(0, MAX_IDS_AT_ONCE).map(async (id) => {
      const entry = await this.entryOf(id);
      if (entry) known.set(id, entry);
    });
    await settlesWithin(PATIENCE_MS, Promise.all(lookups));
    return known;
  }

  private entryOf(id: string): Promise<Entry | undefined> {
    const cache = (this.cache ??= new LRUCache({ max: MAX_ENTRIES, ttl: KEEP_MS }));
    const cached = cache.get(id);
    if (cached) return cached;
    const entry = this.ask(id).catch((error: unknown) => {
      this.client.log.debug({ id, cause: messageOf(error) }, 'Could not look up a name');
      cache.set(id, Promise.resolve(undefined), { ttl: KEEP_FAILURE_MS });
      return undefined;
    });
    cache.set(id, entry);
    return entry;
  }

  private async ask(id: string): Promise<Entry> {
    const { api } = this.client;
    if (/^[CG]/.test(id)) {
      const { channel } = await api<ConversationsInfoResponse>('conversations.info', { channel: id });
      return { name: channel?.name };
    }
    const { user = {} } = await api<UsersInfoResponse>('users.info', { user: id });
    return {
      name: user.profile?.display_name || user.real_name || user.name,
      team: user.team_id,
      email: user.is_email_confirmed && !user.deleted ? user.profile?.email?.toLowerCase() : undefined,
    };
  }
}
