import type { Opts } from '@grammyjs/types';
import type { Delivery } from '../fake-platform.js';
import { Refusal } from './refusal.js';

interface Pending {
  update: { update_id: number };
  settle: (accepted: boolean) => void;
  /** Stands for an acknowledgement that was lost, so no offset deletes it before it is handed out. */
  owed?: boolean;
}

/** Hands out each update again and again, until a poll's offset passes it. */
export class UpdateQueue {
  #pending: Pending[] = [];
  #lastId = 0;
  #waiting?: { wake(): void; refuse(refusal: Refusal): void };

  push(content: object, id = this.#lastId + 1): Delivery {
    this.#lastId = id;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    const entry = { update: { update_id: id, ...content }, settle: resolve };
    this.#pending.push(entry);
    this.#waiting?.wake();
    return {
      accepted: () => promise,
      repeat: () => {
        this.#pending = [{ ...entry, owed: true }, ...this.#pending.filter(({ update }) => update !== entry.update)];
        this.#waiting?.wake();
      },
    };
  }

  async poll({ offset = 0, limit = 100, timeout = 0 }: Opts<never>['getUpdates'], hungUp: AbortSignal) {
    // Telegram ignores an offset that is ahead of its queue.
    if (offset <= this.#lastId + 1) this.#confirmBelow(offset);
    if (this.#pending.length === 0 && timeout > 0) await this.#wait(Math.min(timeout, 50), hungUp);
    if (hungUp.aborted) return [];
    const batch = this.#pending.slice(0, Math.min(limit, 100));
    for (const entry of batch) entry.owed = false;
    return batch.map(({ update }) => update);
  }

  get isPolled(): boolean {
    return this.#waiting !== undefined;
  }

  endPoll(cause: string): void {
    this.#waiting?.refuse(new Refusal(409, `Conflict: terminated by ${cause}`));
  }

  abandon(): void {
    for (const { settle } of this.#pending.splice(0)) settle(false);
  }

  #confirmBelow(offset: number): void {
    this.#pending = this.#pending.filter(({ update, settle, owed }) => {
      const kept = owed || update.update_id >= offset;
      if (!kept) settle(true);
      return kept;
    });
  }

  async #wait(seconds: number, hungUp: AbortSignal): Promise<void> {
    this.endPoll('other getUpdates request; make sure that only one bot instance is running');
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const waiting = (this.#waiting = { wake: () => resolve(), refuse: reject });
    const timer = setTimeout(waiting.wake, seconds * 1000);
    hungUp.addEventListener('abort', waiting.wake);
    await promise.finally(() => {
      clearTimeout(timer);
      if (this.#waiting === waiting) this.#waiting = undefined;
    });
  }
}
