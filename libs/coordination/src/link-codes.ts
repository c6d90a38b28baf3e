import { randomInt } from 'node:crypto';
import type { Redis } from 'ioredis';
import { defineScript, type Script } from './script.js';

const ALPHABET = '23456789ABCDEFGHJKLMNPQRSTVWXYZ';
const LENGTH = 6;
export const LINK_CODE_MS = 15 * 60_000;

/** With no user it is for the owner, who is made if there is none. With no provider it works on any. */
export interface LinkOffer {
  userId?: string;
  provider?: string;
}

// A code counts only while its holder's key names it, so a new code or an unlink voids it by one write.
// The message that used it may be delivered again, and gets the same answer.
const REDEEM = `
  local offer = redis.call('HMGET', KEYS[1], 'holder', 'provider', 'usedBy')
  if not offer[1] or redis.call('GET', offer[1]) ~= KEYS[1] then return nil end
  if (offer[2] ~= '' and offer[2] ~= ARGV[1]) or (offer[3] and offer[3] ~= ARGV[2]) then return nil end
  redis.call('HSET', KEYS[1], 'usedBy', ARGV[2])
  return redis.call('HGET', KEYS[1], 'user')`;

const prefixOf = (workspace: string) => `gatehouse:{links:${workspace}}`;
const holderOf = (workspace: string, { userId = '', provider = '' }: LinkOffer) =>
  `${prefixOf(workspace)}:holder:${userId}:${provider}`;

/** One-time codes that link a chat account to a user. They live in Redis alone, so a restart may void them. */
export class LinkCodes {
  private readonly redeemOnce: Script<string | null>;

  constructor(private readonly redis: Redis) {
    this.redeemOnce = defineScript(redis, 'redeemLinkCode', REDEEM);
  }

  async issue(workspace: string, offer: LinkOffer): Promise<string> {
    const code = Array.from({ length: LENGTH }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('');
    const [key, holder] = [`${prefixOf(workspace)}:code:${code}`, holderOf(workspace, offer)];
    const fields = { holder, user: offer.userId ?? '', provider: offer.provider ?? '' };
    await this.redis
      .multi()
      .del(key)
      .hset(key, fields)
      .pexpire(key, LINK_CODE_MS)
      .set(holder, key, 'PX', LINK_CODE_MS)
      .exec();
    return code;
  }

  /** Voids what a user holds for this provider, and for any. */
  async void(workspace: string, userId: string, provider: string): Promise<void> {
    await this.redis.del(holderOf(workspace, { userId, provider }), holderOf(workspace, { userId }));
  }

  /** Nothing for a code that is wrong, used, expired, void, or for another workspace or provider. */
  async redeem(workspace: string, provider: string, code: string, messageId: string): Promise<LinkOffer | undefined> {
    const userId = await this.redeemOnce([`${prefixOf(workspace)}:code:${code.toUpperCase()}`], [provider, messageId]);
    return userId === null ? undefined : { userId: userId || undefined };
  }
}
