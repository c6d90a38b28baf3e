import { decide, voterOf } from '@gatehouse/approvals';
import type { Bus, Snapshot } from '@gatehouse/bus';
import type { Connection } from '@gatehouse/connections';
import { type Coordination, ThreadWorker } from '@gatehouse/coordination';
import {
  type Address,
  type CallKind,
  type Capability,
  type ChannelFailure,
  type Interaction,
  messageOf,
  type Notices,
  type PaceRule,
  workspaceOf,
} from '@gatehouse/core';
import type { Files } from '@gatehouse/files';
import type { ClaimedDelivery, Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import type { Workspaces } from '@gatehouse/workspaces';
import { DeliveryRun } from './delivery-run.js';
import { DraftRun } from './live/draft-run.js';

const SENDS_AT_ONCE = 128;
const DRAFTS_AT_ONCE = 64;
// A longer wait is left to the sweep, and costs no timer.
const LONGEST_TIMER_MS = 10_000;
const QUIET_AFTER_LIMIT_MS = 2000;

export interface LaneTools {
  store: Store;
  workspaces: Workspaces;
  bus: Bus;
  files: Files;
  rateLimits: Coordination['rateLimits'];
  log: Logger;
}

/** One connection's sends on this replica. */
export class Lane {
  readonly worker: ThreadWorker<ClaimedDelivery>;
  private readonly drafting = new Map<string, Promise<unknown>>();
  /** Null until something is known. */
  private sendError: string | undefined | null = null;
  private readonly refused = new Map<Capability, string>();
  private noDraftsUntil = 0;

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
    // A plan or a setting may have changed since the last start.
    tools.store.connectionStates.reportRefused(connection.name, this.refused);
  }

  /** A snapshot is dropped whenever there is better to do. The next one has all that it had. */
  show(snapshot: Snapshot): void {
    const { id, threadId, version } = snapshot;
    if (this.drafting.has(id) || this.drafting.size >= DRAFTS_AT_ONCE || this.isYielding) return;
    const { drafts } = this.tools.store;
    const claimedAt = performance.now();
    const work = drafts
      .claim({ id, workspace: workspaceOf(this.connection.name), threadId, version })
      .then(
        async (draft) =>
          draft &&
          drafts.release({ ...draft, shown: await new DraftRun(this, snapshot, draft.shown, claimedAt).run() }),
      )
      .catch((error: unknown) => this.tools.log.warnSparingly({ error: messageOf(error) }, 'A live update broke off'))
      .finally(() => this.drafting.delete(id));
    this.drafting.set(id, work);
  }

  async whenIdle(): Promise<void> {
    await Promise.all([this.worker.whenIdle(), ...this.drafting.values()]);
  }

  async notices(): Promise<Notices> {
    const { workspaces } = this.tools;
    return ((await workspaces.of(this.connection.name)) ?? workspaces.folder).bot.agent.notices;
  }

  can(capability: Capability): boolean {
    return !this.refused.has(capability);
  }

  /** A refusal that holds for the whole connection is not asked for again, and shows in `status`. */
  remember({ message, details: { capability, wholeConnection } }: ChannelFailure): void {
    if (!capability || !wholeConnection || this.refused.has(capability)) return;
    this.refused.set(capability, message);
    this.connection.log.warn(
      { capability, error: message },
      'The platform refuses a capability; replies go without it',
    );
    this.tools.store.connectionStates.reportRefused(this.connection.name, this.refused);
  }

  paceRules(to: Address, call: CallKind): PaceRule[] {
    return (this.connection.config.pacing && this.connection.channel.pace?.(to, call)) || [];
  }

  /** Without Redis a send goes unpaced, and the platform's 429 is the brake. */
  reserve(rules: PaceRule[]): Promise<{ passed: number; waitMs: number }> {
    return this.tools.rateLimits.reserveSend(this.connection.name, rules).catch((error: unknown) => {
      this.tools.log.warnSparingly({ error: messageOf(error) }, 'Redis did not pace a send');
      return { passed: rules.length, waitMs: 0 };
    });
  }

  async hasSpareRoom(to: Address, call: CallKind): Promise<boolean> {
    if (this.isYielding) return false;
    const rules = this.paceRules(to, call);
    return rules.length === 0 || this.tools.rateLimits.takeSpare(this.connection.name, rules).catch(() => false);
  }

  /** After a rate limit, what room there is goes to final answers. */
  yieldToAnswers({ details: { retryAfterMs, wholeConnection } }: ChannelFailure): void {
    this.pauseDrafts(retryAfterMs ?? 0);
    if (!wholeConnection || !retryAfterMs) return;
    this.hold(retryAfterMs);
    this.tools.bus.holds.send({ connection: this.connection.name, ms: retryAfterMs });
  }

  hold(ms: number): void {
    this.worker.hold(ms);
    this.pauseDrafts(ms);
  }

  lookLater(threadId: string, ms: number): void {
    if (ms <= LONGEST_TIMER_MS) setTimeout(() => this.worker.look([threadId]), ms + 5).unref();
  }

  async stopTurn(threadId: string): Promise<void> {
    const turnId = await this.tools.store.turns.askToStop({ threadId, askedAt: Date.now() });
    if (turnId) this.tools.bus.interrupts.send(turnId);
  }

  /** Answers a request as its requester, on a channel that plays its own users. */
  async playScript({ requestID: id }: Interaction): Promise<void> {
    const { workspaces, store } = this.tools;
    const { desk } = workspaces.folder;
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

  private get isYielding(): boolean {
    return performance.now() < this.noDraftsUntil;
  }

  private pauseDrafts(ms: number): void {
    this.noDraftsUntil = Math.max(this.noDraftsUntil, performance.now() + ms + QUIET_AFTER_LIMIT_MS);
  }
}
