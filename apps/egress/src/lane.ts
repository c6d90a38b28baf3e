import { decide, type Desk, voterOf } from '@gatehouse/approvals';
import type { Bus } from '@gatehouse/bus';
import type { AgentConfig } from '@gatehouse/config';
import type { Connection } from '@gatehouse/connections';
import { type Coordination, ThreadWorker } from '@gatehouse/coordination';
import { type Address, type Interaction, messageOf, type PaceRule } from '@gatehouse/core';
import type { ClaimedDelivery, Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import { DeliveryRun } from './delivery-run.js';

const SENDS_AT_ONCE = 128;
// A longer wait is left to the sweep, and costs no timer.
const LONGEST_TIMER_MS = 10_000;

export interface LaneTools {
  store: Store;
  desk: Desk;
  bus: Bus;
  rateLimits: Coordination['rateLimits'];
  notices: AgentConfig['notices'];
  log: Logger;
}

/** One connection's sends on this replica. */
export class Lane {
  readonly worker: ThreadWorker<ClaimedDelivery>;
  /** Null until something is known. */
  private sendError: string | undefined | null = null;

  constructor(
    readonly connection: Connection,
    readonly tools: LaneTools,
  ) {
    this.worker = new ThreadWorker({
      capacity: SENDS_AT_ONCE,
      claim: (threadIds) => tools.store.deliveries.claim(threadIds),
      run: (delivery, claimedAt) => new DeliveryRun(this, delivery, claimedAt).run(),
      log: tools.log,
    });
  }

  paceRules(to: Address): PaceRule[] {
    return (this.connection.config.pacing && this.connection.channel.pace?.(to, 'send')) || [];
  }

  /** Without Redis a send goes unpaced, and the platform's 429 is the brake. */
  reserve(rules: PaceRule[]): Promise<{ passed: number; waitMs: number }> {
    return this.tools.rateLimits.reserveSend(this.connection.name, rules).catch((error: unknown) => {
      this.tools.log.warnSparingly({ error: messageOf(error) }, 'Redis did not pace a send');
      return { passed: rules.length, waitMs: 0 };
    });
  }

  lookLater(threadId: string, ms: number): void {
    if (ms <= LONGEST_TIMER_MS) setTimeout(() => this.worker.look([threadId]), ms + 5).unref();
  }

  holdEverywhere(ms: number): void {
    this.worker.hold(ms);
    this.tools.bus.holds.send({ connection: this.connection.name, ms });
  }

  /** Answers a request as its requester, on a channel that plays its own users. */
  async playScript({ requestID: id }: Interaction): Promise<void> {
    const { desk, store } = this.tools;
    const decision = this.connection.channel.scriptedDecision?.();
    const request = decision && (await store.approvals.find({ id }));
    if (request)
      await decide(desk, { id }, { decision, voter: voterOf(desk.bot, this.connection.name, request.requester) });
  }

  /** Keeps `status` told of whether sends work, and writes only on a change. */
  report(error?: string): void {
    if (error === this.sendError) return;
    this.sendError = error;
    this.tools.store.connectionStates.reportSending(this.connection.name, error);
  }
}
