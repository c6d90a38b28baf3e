import { isIP } from 'node:net';
import { messageOf } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';
import { Redis } from 'ioredis';
import { Leases } from './leases.js';
import { LinkCodes } from './link-codes.js';
import { Locks } from './locks.js';
import { RateLimits } from './rate-limits.js';
import { TurnQueue } from './turn-queue.js';

/** Hosted servers choose their certificate by the name that the client sends, and ioredis sends none by itself. */
function tlsOf(url: string) {
  const { protocol, hostname } = new URL(url);
  const isName = !isIP(hostname) && !hostname.startsWith('[');
  return protocol === 'rediss:' && isName ? { tls: { servername: hostname } } : {};
}

/** All that lives in Redis, all of which may be forgotten. */
export class Coordination {
  readonly leases: Leases;
  readonly rateLimits: RateLimits;
  readonly linkCodes: LinkCodes;
  readonly locks: Locks;
  readonly turnQueue: TurnQueue;

  private constructor(
    private readonly redis: Redis,
    log: Logger,
  ) {
    this.leases = new Leases(redis, log);
    this.rateLimits = new RateLimits(redis);
    this.linkCodes = new LinkCodes(redis);
    this.locks = new Locks(redis);
    this.turnQueue = new TurnQueue(redis, log);
    redis.on('error', (error) =>
      log.warnSparingly({ error: messageOf(error) }, 'Redis cannot be reached; reconnecting'),
    );
  }

  static async connect(url: string, log: Logger): Promise<Coordination> {
    // Commands fail at once while Redis is away. Each caller has a better plan than to wait.
    const redis = new Redis(url, {
      lazyConnect: true,
      enableOfflineQueue: false,
      maxRetriesPerRequest: 0,
      connectTimeout: 5000,
      commandTimeout: 3000,
      retryStrategy: () => 250,
      // After a failover the old primary stays up as a replica, and the address leads to the new one.
      reconnectOnError: ({ message }) => message.includes('READONLY'),
      ...tlsOf(url),
    });
    // The event has the cause. The rejection only says that the connection closed.
    let cause: unknown;
    redis.once('error', (error) => (cause = error));
    try {
      await redis.connect();
    } catch (error) {
      redis.disconnect();
      throw cause ?? error;
    }
    return new Coordination(redis, log);
  }

  get isConnected(): boolean {
    return this.redis.status === 'ready';
  }

  /** The text of Redis's INFO. */
  serverInfo(): Promise<string> {
    return this.redis.info();
  }

  async close(): Promise<void> {
    await this.turnQueue.close();
    this.redis.disconnect();
  }
}
