import { pause } from '@gatehouse/core';
import type { Redis } from 'ioredis';
import { defineScript, type Script } from './script.js';

const LOCK_MS = 10_000;
const TRY_EVERY_MS = 50;

// A time of 0 frees it.
const EXTEND = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('PEXPIRE', KEYS[1], ARGV[2]) end`;

/** For a short piece of work that one replica does at a time. The lock of a holder that died expires. */
export class Locks {
  private readonly extend: Script<null>;

  constructor(private readonly redis: Redis) {
    this.extend = defineScript(redis, 'extendLock', EXTEND);
  }

  /** Nothing when someone else holds it for longer than `patienceMs`. */
  async take(name: string, patienceMs: number): Promise<AsyncDisposable | undefined> {
    const [key, holder] = [`gatehouse:{lock:${name}}`, crypto.randomUUID()];
    const deadline = performance.now() + patienceMs;
    while (!(await this.redis.set(key, holder, 'PX', LOCK_MS, 'NX'))) {
      if (performance.now() > deadline) return undefined;
      await pause(TRY_EVERY_MS);
    }
    const keepFor = (ms: number) => this.extend([key], [holder, ms]).catch(() => undefined);
    const renewal = setInterval(() => void keepFor(LOCK_MS), LOCK_MS / 4);
    return {
      async [Symbol.asyncDispose]() {
        clearInterval(renewal);
        await keepFor(0);
      },
    };
  }
}
