import type { TurnSignal } from '@gatehouse/bus';
import type { Delta } from '@gatehouse/core';

export interface Watcher {
  delta(delta: Delta): void;
  /** The text so far is void, since the turn began again on another runner. */
  reset(): void;
}

/** Makes a whole text of deltas that may be dropped, or may come from more than one attempt. */
export class LiveText {
  private attempt = 0;
  private nextIndex = 0;
  private shown = '';

  constructor(private readonly watcher: Watcher) {}

  hear({ attempt, index, delta }: Extract<TurnSignal, { type: 'delta' }>): void {
    if (attempt > this.attempt) {
      this.attempt = attempt;
      this.nextIndex = 0;
      this.reset();
    }
    // After a gap nothing more is shown until the stored answer fills it.
    if (attempt !== this.attempt || index !== this.nextIndex) return;
    this.nextIndex++;
    if (delta.type === 'text') this.shown += delta.text;
    this.watcher.delta(delta);
  }

  complete(answer: string): void {
    if (!answer.startsWith(this.shown)) this.reset();
    const text = answer.slice(this.shown.length);
    if (text) this.watcher.delta({ type: 'text', text });
  }

  private reset(): void {
    if (this.shown) this.watcher.reset();
    this.shown = '';
  }
}
