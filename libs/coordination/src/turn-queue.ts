import { Batcher, messageOf, settlesWithin } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';

const NAME = '{turns}';
const PREFIX = 'gatehouse';
const THREADS_PER_JOB = 100;

/**
 * Wakes one runner through BullMQ. A job only says "look at these threads": claims in Postgres decide who runs what,
 * so a job may be repeated, and one that is lost costs the wait for a sweep.
 */
export class TurnQueue {
  private queue?: Queue<string[]>;
  private readonly wakeUps = new Batcher((threadIds: string[]) => this.add(threadIds), { limit: THREADS_PER_JOB });

  constructor(
    private readonly redis: Redis,
    private readonly log: Logger,
  ) {}

  wake(threadId: string): void {
    void this.wakeUps.add(threadId);
  }

  /** Takes the next job only when `look` has resolved. Gives the function that stops. */
  consume(look: (threadIds: string[]) => Promise<void>): () => Promise<void> {
    const connection = this.redis.duplicate({
      lazyConnect: false,
      maxRetriesPerRequest: null,
      enableOfflineQueue: true,
      commandTimeout: undefined,
    });
    connection.on('error', () => undefined);
    const worker = new Worker<string[]>(NAME, (job) => look(job.data), {
      connection,
      prefix: PREFIX,
      runRetryDelay: 1000,
    });
    worker.on('error', (error) => this.warn(error));
    return async () => {
      await settlesWithin(1000, worker.close());
      connection.disconnect();
    };
  }

  async close(): Promise<void> {
    await this.queue?.close();
  }

  private async add(threadIds: string[]): Promise<void> {
    try {
      this.queue ??= new Queue<string[]>(NAME, {
        connection: this.redis,
        prefix: PREFIX,
        skipWaitingForReady: true,
        skipVersionCheck: true,
        streams: { events: { maxLen: 100 } },
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      }).on('error', () => undefined);
      await this.queue.add('look', [...new Set(threadIds)]);
    } catch (error) {
      this.warn(error);
    }
  }

  private warn(error: unknown): void {
    this.log.warnSparingly({ error: messageOf(error) }, 'The queue of wake-ups failed; sweeps find its work');
  }
}
