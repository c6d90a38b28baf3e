import type { Bus } from '@gatehouse/bus';
import type { Delta } from '@gatehouse/core';

const MAX_REASONING = 50_000;

/** One attempt's deltas, on their way to whoever waits for the turn. */
export class CallerFeed {
  reasoning = '';
  private text = '';
  private count = 0;

  constructor(
    private readonly progress: ReturnType<Bus['progressOf']>,
    private readonly attempt: number,
  ) {}

  send(delta: Delta): void {
    if (delta.type === 'text') this.text += delta.text;
    if (delta.type === 'reasoning' && this.reasoning.length < MAX_REASONING) this.reasoning += delta.text;
    this.progress.send({ type: 'delta', attempt: this.attempt, index: this.count++, delta });
  }

  replay(): void {
    const { attempt, count, text, reasoning } = this;
    this.progress.send({ type: 'replay', attempt, count, text, reasoning });
  }
}
