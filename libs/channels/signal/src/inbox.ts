import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, type ChannelContext, type Intake, messageOf } from '@gatehouse/core';
import { withAnswer } from './approvals.js';
import type { Heard } from './parse.js';

const BATCH = 100;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/**
 * What has been read and not yet stored. The daemon has forgotten it, so this is the only copy: it is tried until it
 * is stored, even after the `listen` that read it has ended.
 */
export class Inbox {
  private readonly waiting: Heard[] = [];
  private store?: Intake['store'];
  private attempt?: Promise<void>;
  private failures = 0;
  private retrying = false;

  constructor(private readonly context: Pick<ChannelContext, 'state' | 'log'>) {}

  add(heard: Heard): void {
    this.waiting.push(heard);
  }

  /** Resolves when nothing is waiting, and rejects when an attempt fails. */
  flush(intake: Pick<Intake, 'store'>): Promise<void> {
    this.store = (events) => intake.store(events);
    return this.tryOnce();
  }

  /** Waits for the attempt that is under way, however it ends. */
  async settled(): Promise<void> {
    await this.attempt?.catch(() => undefined);
  }

  private tryOnce(): Promise<void> {
    if (this.waiting.length === 0) return Promise.resolve();
    return (this.attempt ??= this.storeAll());
  }

  private async storeAll(): Promise<void> {
    try {
      while (this.waiting.length > 0) {
        const batch = this.waiting.slice(0, BATCH);
        const messages = await Promise.all(batch.map((heard) => withAnswer(this.context.state, heard)));
        const events = messages.filter((message) => message !== undefined);
        if (events.length > 0) await this.store?.(events);
        this.waiting.splice(0, batch.length);
      }
      this.failures = 0;
    } catch (error) {
      this.context.log.warn(
        { waiting: this.waiting.length, cause: messageOf(error) },
        'Messages from Signal are not stored yet, and are lost if this process ends',
      );
      void this.retryLater();
      throw error;
    } finally {
      this.attempt = undefined;
    }
  }

  private async retryLater(): Promise<void> {
    if (this.retrying) return;
    this.retrying = true;
    await sleep(backoffMs(++this.failures, FIRST_RETRY_MS, LONGEST_RETRY_MS), undefined, { ref: false });
    this.retrying = false;
    await this.tryOnce().catch(() => undefined);
  }
}
