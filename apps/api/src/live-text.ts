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
  private highestCount = 0;
  /** How much of the present attempt's reasoning the watcher has. */
  private reasoned = 0;
  /** How much of what is shown the present attempt has yet to say again. */
  private behind = 0;

  /** @param shown what the watcher has already */
  constructor(
    private readonly watcher: Watcher,
    private shown = '',
  ) {}

  /** Only a replay, or the stored answer, can bring it up to date. */
  get hasGap(): boolean {
    return this.nextIndex < this.highestCount;
  }

  get hasHeard(): boolean {
    return this.attempt > 0;
  }

  hear(signal: Exclude<TurnSignal, { type: 'settled' }>): void {
    if (signal.attempt < this.attempt) return;
    if (signal.attempt > this.attempt) {
      this.attempt = signal.attempt;
      this.nextIndex = this.highestCount = this.reasoned = 0;
      this.behind = this.shown.length;
    }
    if (signal.type === 'replay') return this.catchUp(signal);
    this.highestCount = Math.max(this.highestCount, signal.index + 1);
    if (signal.index !== this.nextIndex) return;
    this.nextIndex++;
    this.pass(signal.delta);
  }

  complete(answer: string): void {
    if (!answer.startsWith(this.shown)) this.startOver();
    this.show(answer.slice(this.shown.length));
  }

  private catchUp({ count, text, reasoning }: Extract<TurnSignal, { type: 'replay' }>): void {
    if (count <= this.nextIndex) return;
    this.nextIndex = count;
    if (reasoning.length > this.reasoned) this.pass({ type: 'reasoning', text: reasoning.slice(this.reasoned) });
    this.behind = this.shown.length;
    this.say(text);
  }

  private pass(delta: Delta): void {
    if (delta.type === 'reasoning') this.reasoned += delta.text.length;
    if (delta.type === 'text') this.say(delta.text);
    else this.watcher.delta(delta);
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
