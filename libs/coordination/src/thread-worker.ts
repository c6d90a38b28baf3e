import { messageOf } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';

const THREADS_PER_CLAIM = 250;
// Past this, a thread is left for a sweep to find.
const MAX_PENDING = 20_000;

export interface ThreadWorkerOptions<Work> {
  capacity: number;
  /** The next piece of work of each thread that has one due and none in progress. */
  claim(threadIds: string[]): Promise<Work[]>;
  /** @param claimedAt by `performance.now()`, no later than the claim began */
  run(work: Work, claimedAt: number): Promise<void>;
  log: Logger;
}

/** Works through threads' queues in Postgres. Looking at a thread is always safe, since the claim decides. */
export class ThreadWorker<Work extends { threadId: string }> {
  private readonly pending = new Set<string>();
  private readonly waiters = new Set<() => void>();
  private running = 0;
  private claiming = false;
  private stopped = false;
  private heldUntil = 0;

  constructor(private readonly options: ThreadWorkerOptions<Work>) {}

  look(threadIds: Iterable<string>): void {
    for (const threadId of threadIds) if (this.pending.size < MAX_PENDING) this.pending.add(threadId);
    this.advance();
  }

  /** Claims nothing for this long. */
  hold(ms: number): void {
    this.heldUntil = Math.max(this.heldUntil, performance.now() + ms);
    setTimeout(() => this.advance(), ms + 2).unref();
  }

  /** Claims nothing more. */
  stop(): void {
    this.stopped = true;
    this.advance();
  }

  whenThereIsRoom(): Promise<void> {
    return this.when(() => this.stopped || this.running < this.options.capacity);
  }

  whenIdle(): Promise<void> {
    return this.when(() => this.running === 0 && !this.claiming);
  }

  private async when(isSo: () => boolean): Promise<void> {
    while (!isSo()) await new Promise<void>((resolve) => this.waiters.add(resolve));
  }

  private advance(): void {
    for (const wake of this.waiters) wake();
    this.waiters.clear();
    if (this.claiming || this.stopped || this.pending.size === 0) return;
    if (this.running >= this.options.capacity || performance.now() < this.heldUntil) return;
    this.claiming = true;
    setImmediate(() => void this.claimAndRun());
  }

  private async claimAndRun(): Promise<void> {
    const room = Math.min(THREADS_PER_CLAIM, this.options.capacity - this.running);
    const threadIds = this.pending.values().take(room).toArray();
    for (const threadId of threadIds) this.pending.delete(threadId);
    const claimedAt = performance.now();
    try {
      for (const work of await this.options.claim(threadIds)) void this.run(work, claimedAt);
    } catch (error) {
      this.options.log.warnSparingly({ error: messageOf(error) }, 'A claim failed; a sweep will repeat it');
    }
    this.claiming = false;
    this.advance();
  }

  private async run(work: Work, claimedAt: number): Promise<void> {
    this.running++;
    try {
      await this.options.run(work, claimedAt);
    } catch (error) {
      this.options.log.error({ thread: work.threadId, error: messageOf(error) }, 'Claimed work broke off');
    }
    this.running--;
    // A wake-up that came while this ran found the thread busy.
    this.look([work.threadId]);
  }
}
