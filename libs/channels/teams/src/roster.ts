import { ChannelFailure, lenient, type Log, safeToRepeat } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Activity } from './activity.js';
import { withoutPost } from './address.js';
import type { Connector } from './transport.js';

const TIMEOUT_MS = 3000;
const KEEP_MS = 3600_000;

const text = lenient(z.string().toLowerCase());
const member = z.object({ tenantId: text, userRole: text, userPrincipalName: text });

/** An activity names the tenant of its conversation. Guests and people from outside write in those too. */
export class Roster {
  private readonly known = new LRUCache<string, boolean>({ max: 10_000, ttl: KEEP_MS });

  constructor(
    private readonly connector: Connector,
    private readonly log: Log,
  ) {}

  async isMember(activity: Activity, tenant: string): Promise<boolean> {
    const { from, conversation, serviceUrl } = activity;
    if (!from?.aadObjectId || !conversation) return false;
    const key = `${tenant}/${from.aadObjectId}`;
    const known = this.known.get(key);
    if (known !== undefined) return known;

    const place = { conversationId: withoutPost(conversation.id), serviceUrl };
    try {
      const answer = await this.connector('GET', place, ['members', from.id], {
        timeoutMs: TIMEOUT_MS,
        asAddressed: true,
      });
      const { tenantId, userRole = 'user', userPrincipalName } = member.safeParse(answer).data ?? {};
      const isMember = tenantId === tenant && userRole === 'user' && !userPrincipalName?.includes('#ext#');
      this.known.set(key, isMember);
      return isMember;
    } catch (error) {
      if (!(error instanceof ChannelFailure && error.kind === 'rejected')) return safeToRepeat(error);
      this.log.warn({ error: error.message }, 'Teams would not say whether a sender is a member of the tenant');
      return false;
    }
  }
}
