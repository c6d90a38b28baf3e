import type { PaceRule } from '@gatehouse/core';
import type { Redis } from 'ioredis';
import { defineScript, NOW, type Script } from './script.js';

// Each key holds the time at which its bucket is empty again. A slot is reserved by each rule in turn, up to the first
// that makes the send wait: reserving a wide rule for a send that a narrow one delays would hold up other threads.
const RESERVE_SEND = `${NOW}
  for i, key in ipairs(KEYS) do
    local every, burst = tonumber(ARGV[2 * i - 1]), tonumber(ARGV[2 * i])
    local emptyAt = math.max(now, tonumber(redis.call('GET', key) or 0)) + every
    redis.call('SET', key, string.format('%d', emptyAt), 'PX', emptyAt - now)
    local wait = emptyAt - burst * every - now
    if wait > 0 then return { i, wait } end
  end
  return { #KEYS, 0 }`;

// Takes a slot of every rule or of none, and leaves the last slot of a burst to whatever cannot be skipped.
const TAKE_SPARE = `${NOW}
  local emptyAt = {}
  for i, key in ipairs(KEYS) do
    local every, burst = tonumber(ARGV[2 * i - 1]), tonumber(ARGV[2 * i])
    emptyAt[i] = math.max(now, tonumber(redis.call('GET', key) or 0)) + every
    if emptyAt[i] - math.max(1, burst - 1) * every > now then return 0 end
  end
  for i, key in ipairs(KEYS) do redis.call('SET', key, string.format('%d', emptyAt[i]), 'PX', emptyAt[i] - now) end
  return 1`;

const bucketsOf = (connection: string, rules: PaceRule[]): Parameters<Script<unknown>> => [
  rules.map(({ key }) => `gatehouse:{pace:${connection}}:${key}`),
  rules.flatMap(({ everyMs, burst }) => [Math.ceil(everyMs), burst]),
];

// The set holds the ids let through and the one told, so that a redelivered message gets the same answer.
const COUNT_MESSAGE = `
  local allowed, told, id, at = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])
  local limit, window = tonumber(ARGV[3]), tonumber(ARGV[4])
  redis.call('ZREMRANGEBYSCORE', allowed, '-inf', at - window)
  if redis.call('ZSCORE', allowed, id) then return 'within' end
  if redis.call('ZCOUNT', allowed, '-inf', at + window) < limit then
    redis.call('ZADD', allowed, at, id)
    redis.call('PEXPIRE', allowed, 2 * window)
    return 'within'
  end
  redis.call('SET', told, id, 'NX', 'PX', window)
  return redis.call('GET', told) == id and 'first_over' or 'over'`;

export type QuotaUse = 'within' | 'first_over' | 'over';

/** Budgets that all replicas share. */
export class RateLimits {
  private readonly reserve: Script<[number, number]>;
  private readonly spare: Script<number>;
  private readonly count: Script<QuotaUse>;

  constructor(redis: Redis) {
    this.reserve = defineScript(redis, 'reserveSend', RESERVE_SEND);
    this.spare = defineScript(redis, 'takeSpare', TAKE_SPARE);
    this.count = defineScript(redis, 'countMessage', COUNT_MESSAGE);
  }

  /** After `waitMs`, the first `passed` rules let the send through. */
  async reserveSend(connection: string, rules: PaceRule[]): Promise<{ passed: number; waitMs: number }> {
    const [passed, waitMs] = await this.reserve(...bucketsOf(connection, rules));
    return { passed, waitMs };
  }

  /** For a call that can be left out: whether it may be made now. */
  async takeSpare(connection: string, rules: PaceRule[]): Promise<boolean> {
    return (await this.spare(...bucketsOf(connection, rules))) === 1;
  }

  /** Counts by when the message was written, so that a backlog which arrives at once is no flood. */
  countMessage(
    sender: string,
    message: { id: string; writtenAt: number },
    limit: number,
    windowMs = 60_000,
  ): Promise<QuotaUse> {
    const key = `gatehouse:{quota:${sender}}:${windowMs}`;
    return this.count([`${key}:allowed`, `${key}:told`], [message.id, message.writtenAt, limit, windowMs]);
  }
}
