import { messageOf } from '@gatehouse/core';
import { type Store, TURN_CLAIM_MS } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import type { TurnRun } from './turn-run.js';

const TICK_MS = 1000;
const RENEW_AFTER_MS = 2500;
const GIVE_UP_AFTER_MS = TURN_CLAIM_MS - 1.5 * TICK_MS;

/** The turns that this runner holds. It renews their claims, and stops a turn before another runner may take it. */
export class ActiveTurns {
  private readonly runs = new Set<TurnRun>();
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private renewing = false;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  async run(run: TurnRun): Promise<void> {
    this.runs.add(run);
    try {
      await run.run();
    } finally {
      this.runs.delete(run);
    }
  }

  interrupt(turnId: string): void {
    for (const run of this.runs) if (run.claimed.id === turnId) run.interrupt();
  }

  replay(turnId: string): void {
    for (const run of this.runs) if (run.claimed.id === turnId) run.replay();
  }

  handOverAll(): void {
    for (const run of this.runs) run.handOver();
  }

  close(): void {
    clearInterval(this.timer);
  }

  private tick(): void {
    const now = performance.now();
    const due = [...this.runs].filter(({ claimedAt }) => now - claimedAt > RENEW_AFTER_MS);
    for (const run of due) if (now - run.claimedAt > GIVE_UP_AFTER_MS) run.handOver();
    if (due.length > 0 && !this.renewing) void this.renew(due, now);
  }

  private async renew(runs: TurnRun[], askedAt: number): Promise<void> {
    this.renewing = true;
    try {
      const rows = await this.store.turns.renew(runs.map(({ claimed }) => claimed));
      const held = new Map(rows.map((row) => [row.id, row]));
      for (const run of runs) {
        const row = held.get(run.claimed.id);
        if (row?.attempt !== run.claimed.attempt) run.handOver();
        else if (row.interrupted) run.interrupt();
        if (row?.renewed) run.claimedAt = askedAt;
      }
    } catch (error) {
      this.log.warnSparingly({ error: messageOf(error) }, 'Postgres did not renew the claims on turns');
    }
    this.renewing = false;
  }
}
