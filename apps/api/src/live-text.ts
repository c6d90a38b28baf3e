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
  /** How much of what is shown the present attempt has yet to say again. */
  private behind = 0;

  /** @param shown what the watcher has already */
  constructor(
    private readonly watcher: Watcher,
    private shown = '',
  ) {}

  hear({ attempt, index, delta }: Extract<TurnSignal, { type: 'delta' }>): void {
    if (attempt > this.attempt) {
      this.attempt = attempt;
      this.nextIndex = 0;
      this.behind = this.shown.length;
    }
    // After a gap nothing more is shown until the stored answer fills it.
    if (attempt !== this.attempt || index !== this.nextIndex) return;
    this.nextIndex++;
    if (delta.type === 'text') this.say(delta.text);
    else this.watcher.delta(delta);
  }

  complete(answer: string): void {
    if (!answer.startsWith(this.shown)) this.startOver();
    this.show(answer.slice(this.shown.length));
  }

  private say(text: string): void {
    const agreed = this.shown.length - this.behind;
    const again = text.slice(0, this.behind);
    if (this.shown.startsWith(again, agreed)) {
      this.behind -= again.length;
      return this.show(text.slice(again.length));
    }
    const kept = this.shown.slice(0, agreed);
    this.startOver();
    this.show(kept + text);
  }

  private show(text: string): void {
    this.shown += text;
    if (text) this.watcher.delta({ type: 'text', text });
  }

  private startOver(): void {
    this.watcher.reset();
    this.shown = '';
    this.behind = 0;
  }
}
