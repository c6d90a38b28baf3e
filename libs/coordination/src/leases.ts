import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { messageOf, pause, settlesWithin } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';
import type { Redis } from 'ioredis';
import { defineScript, NOW, type Script } from './script.js';

const LEASE_MS = 5000;
const RENEW_EVERY_MS = 400;
// A renewal is also how a replica learns that a peer has left, and that wait is most of a handover's gap.
const RENEW_AMONG_PEERS_MS = 200;
const HANDOVER_MS = 3000;

/** Does the leased work until the signal aborts. */
export type Hold = (resource: string, lease: AbortSignal, hasPeers: () => boolean) => Promise<void>;

// A group has a set of live replicas, and a hash of "<expiry> <holder>" by resource. ARGV is the replica, the number of
// resources that it is working on, those, then every resource that it would take. The answer is the number of replicas,
// then what it holds. What it holds and no longer works on is freed.
const BALANCE = `${NOW}
  local replicas, leases, me, working = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])
  local wanted = #ARGV - 2 - working
  redis.call('ZREMRANGEBYSCORE', replicas, '-inf', now)
  if wanted > 0 then redis.call('ZADD', replicas, now + ${LEASE_MS}, me) else redis.call('ZREM', replicas, me) end
  local answer = { math.max(1, redis.call('ZCARD', replicas)) }
  local share = math.ceil(wanted / answer[1])

  local holders, all = {}, redis.call('HGETALL', leases)
  for i = 1, #all, 2 do
    local expiry, holder = string.match(all[i + 1], '^(%d+) (.*)$')
    if tonumber(expiry) <= now or holder == me then redis.call('HDEL', leases, all[i]) else holders[all[i]] = holder end
  end
  for i = 3, #ARGV do
    if not holders[ARGV[i]] and (i <= 2 + working or #answer - 1 < share) then
      holders[ARGV[i]] = me
      redis.call('HSET', leases, ARGV[i], string.format('%d %s', now + ${LEASE_MS}, me))
      answer[#answer + 1] = ARGV[i]
    end
  end
  return answer`;

const keysOf = (group: string) => [`gatehouse:{${group}}:replicas`, `gatehouse:{${group}}:leases`];

interface Held {
  lease: AbortController;
  done: Promise<void>;
}

/** One replica's part in a group. */
class Member {
  private readonly held = new Map<string, Held>();
  private readonly leaving = new AbortController();
  private readonly loop: Promise<void>;
  private hasPeers = false;
  private expiry?: NodeJS.Timeout;

  constructor(
    private readonly resources: string[],
    private readonly hold: Hold,
    private readonly balance: (working: string[], wanted: string[]) => Promise<[number, ...string[]]>,
    private readonly log: Logger,
  ) {
    this.loop = this.renewUntilLeaving();
  }

  async leave(): Promise<void> {
    this.leaving.abort();
    await this.loop;
    clearTimeout(this.expiry);
    this.dropAll();
    await settlesWithin(HANDOVER_MS, Promise.all([...this.held.values()].map(({ done }) => done)));
    // Where Redis is away the leases expire instead.
    await this.balance([], []).catch(() => undefined);
  }

  private async renewUntilLeaving(): Promise<void> {
    while (!this.leaving.signal.aborted) {
      try {
        await this.renew();
      } catch (error) {
        this.log.warnSparingly({ error: messageOf(error) }, 'Redis did not renew a lease');
      }
      await pause(this.hasPeers ? RENEW_AMONG_PEERS_MS : RENEW_EVERY_MS, this.leaving.signal);
    }
  }

  private async renew(): Promise<void> {
    const askedAt = performance.now();
    const [replicas, ...mine] = await this.balance([...this.held.keys()], this.resources);
    const share = Math.ceil(this.resources.length / replicas);
    this.hasPeers = replicas > 1;
    clearTimeout(this.expiry);
    const safeForMs = askedAt + LEASE_MS - RENEW_EVERY_MS - performance.now();
    if (safeForMs <= 0) return this.dropAll();
    this.expiry = setTimeout(() => this.dropAll(), safeForMs);

    // What is over the share stays leased until its work has ended, and is freed by the renewal after that.
    const kept = new Set(mine.slice(0, share));
    for (const [resource, { lease }] of this.held) if (!kept.has(resource)) lease.abort();
    for (const resource of kept) if (!this.held.has(resource)) this.take(resource);
  }

  private take(resource: string): void {
    const lease = new AbortController();
    const done = this.hold(resource, lease.signal, () => this.hasPeers)
      .catch((error: unknown) => this.log.error({ resource, error: messageOf(error) }, 'Leased work failed'))
      .then(() => void this.held.delete(resource));
    this.held.set(resource, { lease, done });
  }

  private dropAll(): void {
    for (const { lease } of this.held.values()) lease.abort();
  }
}

/** Spreads resources evenly over the live replicas of a group. A holder that cannot renew drops what it holds. */
export class Leases {
  readonly replica = `${hostname()}:${process.pid}:${randomBytes(3).toString('hex')}`;
  private readonly script: Script<[number, ...string[]]>;

  constructor(
    private readonly redis: Redis,
    private readonly log: Logger,
  ) {
    this.script = defineScript(redis, 'balanceLeases', BALANCE);
  }

  /** `resources` is read at each renewal. Gives the function that hands everything over and leaves the group. */
  share(group: string, resources: string[], hold: Hold): () => Promise<void> {
    const balance = (working: string[], wanted: string[]) =>
      this.script(keysOf(group), [this.replica, working.length, ...working, ...wanted]);
    const member = new Member(resources, hold, balance, this.log);
    return () => member.leave();
  }

  /** The live holder of each resource that has one. */
  async holders(group: string): Promise<Record<string, string>> {
    const [[seconds], leases] = await Promise.all([this.redis.time(), this.redis.hgetall(keysOf(group)[1] as string)]);
    return Object.fromEntries(
      Object.entries(leases).flatMap(([resource, value]) => {
        const [expiry, holder = ''] = value.split(' ');
        return Number(expiry) > Number(seconds) * 1000 ? [[resource, holder]] : [];
      }),
    );
  }
}
