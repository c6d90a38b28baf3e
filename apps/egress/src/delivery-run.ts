import { ChannelFailure, messageOf, noticeOf, type Outgoing, pause, type Sent } from '@gatehouse/core';
import { type ClaimedDelivery, type Deliveries, noticeTo, SEND_START_MS } from '@gatehouse/store';
import { redact } from '@gatehouse/telemetry';
import type { Lane } from './lane.js';
import { type Part, partsOf } from './parts.js';
import { planResend, planRetry } from './retry-plan.js';

const LONGEST_WAIT_IN_PLACE_MS = 250;

/** Takes one claimed delivery as far as it will go now: to sent, to failed, or back into the outbox. */
export class DeliveryRun {
  private readonly deliveries: Deliveries;
  private sendStartedAt?: number;

  constructor(
    private readonly lane: Lane,
    private readonly delivery: ClaimedDelivery,
    private claimedAt: number,
  ) {
    this.deliveries = lane.tools.store.deliveries;
  }

  async run(): Promise<void> {
    const { delivery } = this;
    try {
      const parts = await partsOf(delivery, this.lane.connection.channel, this.deliveries);
      for (const part of parts.slice(delivery.sentIds.length)) {
        const sent = await this.deliver(part);
        if (!sent) return;
        delivery.sentIds.push(sent.id);
        delivery.part = {};
        if (delivery.sentIds.length < parts.length && !(await this.renewClaim())) return;
      }
    } catch (error) {
      return this.retryOrGiveUp(error);
    }
    this.lane.report();
    await this.deliveries.markSent(delivery);
    if (delivery.kind === 'approval') await this.lane.playScript(delivery.details.request);
  }

  /** Nothing when the delivery is no longer in our hands. */
  private async deliver(part: Part): Promise<Sent | undefined> {
    const { channel } = this.lane.connection;
    if (!(await this.keepPace(part))) return undefined;

    if (part.replaces && (await this.edit(part.replaces, part))) return part.replaces;

    const inDoubt = this.delivery.part.doubt !== undefined && !channel.deduplicates;
    const found = inDoubt ? await this.settleDoubt(part) : undefined;
    if (found) return found;
    const mustRenew = inDoubt || performance.now() - this.claimedAt > SEND_START_MS;
    if (mustRenew && !(await this.renewClaim())) return undefined;

    this.sendStartedAt = performance.now();
    const sent = await channel.send(part.replaces ? { ...part, text: part.alone } : part);
    this.sendStartedAt = undefined;
    return sent;
  }

  /** An edit is safe to repeat, so it leaves no doubt. False when the message is gone or may not be changed. */
  private async edit(sent: Sent, part: Outgoing): Promise<boolean> {
    try {
      await this.lane.connection.channel.edit?.(sent, part);
      return true;
    } catch (error) {
      if (error instanceof ChannelFailure && error.kind === 'rejected') return false;
      throw error;
    }
  }

  /** Gives the part if it did arrive. Otherwise waits for a platform that answers, and counts the resend. */
  private async settleDoubt(part: Outgoing): Promise<Sent | undefined> {
    const { delivery } = this;
    const { channel, log } = this.lane.connection;
    const canAsk = channel.findSent !== undefined;
    if (!canAsk) await channel.probe?.();
    const found = await channel.findSent?.(part, new Date(delivery.createdAt));
    if (found) return found;

    const resend = planResend(delivery.part, canAsk);
    if (!resend) throw new ChannelFailure('rejected', 'The platform confirmed none of the sends.');
    if (!canAsk) {
      delivery.repeats++;
      log.warn({ delivery: delivery.id, after: delivery.part.doubt }, 'Sending a reply again that may have arrived');
    }
    delivery.part = resend;
    return undefined;
  }

  /** False when the slot is far enough off that the delivery went back to wait for it. */
  private async keepPace({ to }: Outgoing): Promise<boolean> {
    const rules = this.lane.paceRules(to);
    const { part } = this.delivery;
    while ((part.paced ??= 0) < rules.length) {
      const { passed, waitMs } = await this.lane.reserve(rules.slice(part.paced));
      part.paced += passed;
      if (waitMs > LONGEST_WAIT_IN_PLACE_MS) {
        await this.postpone(waitMs);
        return false;
      }
      if (waitMs > 0) await pause(waitMs);
    }
    return true;
  }

  private renewClaim(): Promise<boolean> {
    this.claimedAt = performance.now();
    return this.deliveries.markSending(this.delivery);
  }

  private async postpone(waitMs: number, error?: string): Promise<void> {
    await this.deliveries.postpone(this.delivery, waitMs, error);
    this.lane.lookLater(this.delivery.threadId, waitMs);
  }

  private async retryOrGiveUp(error: unknown): Promise<void> {
    const { delivery, lane, sendStartedAt } = this;
    const sendingForMs = sendStartedAt && performance.now() - sendStartedAt;
    // An error that no channel classified may have come before the call or after it.
    const failure =
      error instanceof ChannelFailure
        ? error
        : new ChannelFailure(sendStartedAt ? 'uncertain' : 'rejected', messageOf(error), { timedOut: true });
    const cause = redact(failure.message);
    const plan = planRetry(delivery.part, failure, sendingForMs);

    if (plan.giveUp) {
      lane.connection.log.error({ delivery: delivery.id, error: cause }, 'Gave up on a reply');
      const to = { connection: lane.connection.name, threadId: delivery.threadId, address: delivery.address };
      const isAwaited = delivery.kind === 'reply' || delivery.kind === 'approval';
      const notice = isAwaited ? noticeTo(to, noticeOf(lane.tools.notices, 'undeliverable')) : undefined;
      await this.deliveries.markFailed(delivery, cause, notice);
      return;
    }
    lane.connection.log.warn(
      { delivery: delivery.id, error: cause, waitMs: plan.waitMs },
      'A send failed; trying again',
    );
    if (failure.kind === 'credentials') lane.report(cause);
    if (failure.details.wholeConnection) lane.holdEverywhere(plan.waitMs);
    delivery.part = plan.part;
    await this.postpone(plan.waitMs, cause);
  }
}
