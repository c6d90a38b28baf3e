import {
  ChannelFailure,
  FILE_TIMEOUT_MS,
  messageOf,
  noticeOf,
  type Outgoing,
  pause,
  SEND_TIMEOUT_MS,
  type Sent,
  workspaceOf,
} from '@gatehouse/core';
import { withFiles } from '@gatehouse/files';
import { type ClaimedDelivery, type Deliveries, noticeTo, SEND_START_MS } from '@gatehouse/store';
import { observer, redact } from '@gatehouse/telemetry';
import type { Lane } from './lane.js';
import { type Remainder, remainderOf } from './live/draft-ending.js';
import { type Part, partsOfOutcome, partsOfReply, partsOfRequest } from './parts.js';
import { planResend, planRetry } from './retry-plan.js';

const LONGEST_WAIT_IN_PLACE_MS = 250;
const WAIT_FOR_DRAFT_MS = 100;

/** Takes one claimed delivery as far as it will go now: to sent, to failed, or back into the outbox. */
export class DeliveryRun {
  private readonly deliveries: Deliveries;
  private sendStartedAt?: number;
  private hasTyped = false;

  constructor(
    private readonly lane: Lane,
    private readonly delivery: ClaimedDelivery,
    private claimedAt: number,
  ) {
    this.deliveries = lane.tools.store.deliveries;
  }

  run(): Promise<void> {
    return observer?.deliver(this.lane.connection.name, this.delivery, () => this.attempt()) ?? this.attempt();
  }

  private async attempt(): Promise<void> {
    const { delivery, lane } = this;
    try {
      const parts = await this.parts();
      if (!parts) return await this.postpone(WAIT_FOR_DRAFT_MS);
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
    lane.report();
    observer?.sent(lane.connection.name, delivery);
    // First, so that a request never counts as sent while its scripted answer is still to come.
    if (delivery.kind === 'approval') await lane.playScript(delivery.details.request);
    await this.deliveries.markSent(delivery);
    if (this.hasTyped) await lane.connection.channel.typing?.clear?.(delivery.address).catch(() => undefined);
  }

  /** Nothing while a last update of the reply's draft is under way. */
  private async parts(): Promise<Part[] | undefined> {
    const { delivery, lane } = this;
    const { channel } = lane.connection;
    if (delivery.kind === 'approval') return partsOfRequest(delivery, channel);
    if (delivery.kind === 'decision') return partsOfOutcome(delivery, channel, this.deliveries);

    const { draft: id, card: wanted, files } = delivery.details ?? {};
    let card = channel.cards && lane.can('cards') ? wanted : undefined;
    let remainder: Remainder = { text: delivery.text };
    if (id) {
      const shown = await lane.tools.store.drafts.close(id, workspaceOf(lane.connection.name));
      if (!shown) return undefined;
      this.hasTyped = shown.typedAt !== undefined;
      if (shown.without?.includes('cards')) card = undefined;
      remainder = await remainderOf(channel, delivery, { id, shown }, card);
    }
    if (remainder.streamed) {
      delivery.sentIds.push(remainder.streamed.id);
      return [];
    }
    if (remainder.mayLeaveDraft) delivery.repeats ||= 1;
    const notices = await lane.notices();
    const parts = partsOfReply(delivery, channel, { ...remainder, card, notices });
    if (!files) return parts;
    const reply = {
      to: delivery.address,
      key: delivery.id,
      executionId: delivery.messageId ?? undefined,
      files,
      notices,
    };
    return withFiles(parts, reply, channel, lane.tools.files);
  }

  /** Nothing when the delivery is no longer in our hands. */
  private async deliver(part: Part): Promise<Sent | undefined> {
    try {
      return await this.deliverAsItIs(part);
    } catch (error) {
      if (!(error instanceof ChannelFailure && error.details.capability === 'cards' && part.card)) throw error;
      // A refused card never costs the reply.
      this.sendStartedAt = undefined;
      this.lane.remember(error);
      return part.text || part.files ? this.deliverAsItIs({ ...part, card: undefined }) : part.replaces;
    }
  }

  private async deliverAsItIs(part: Part): Promise<Sent | undefined> {
    const { channel } = this.lane.connection;
    if (!(await this.keepPace(part))) return undefined;
    if (part.replaces && (await this.edit(part.replaces, part))) return part.replaces;
    if (part.replaces && !part.alone) return part.replaces;

    const inDoubt = this.delivery.part.doubt !== undefined && !channel.deduplicates;
    const message = part.replaces ? { ...part, text: part.alone } : part;
    const found = inDoubt ? await this.settleDoubt(message) : undefined;
    if (found) return found;
    const timeoutMs = Math.max(part.files?.length ? FILE_TIMEOUT_MS : SEND_TIMEOUT_MS, channel.sendTimeoutMs ?? 0);
    const mustRenew = inDoubt || timeoutMs > SEND_TIMEOUT_MS || performance.now() - this.claimedAt > SEND_START_MS;
    if (mustRenew && !(await this.renewClaim(timeoutMs))) return undefined;

    this.sendStartedAt = performance.now();
    const sent = await channel.send(message);
    this.sendStartedAt = undefined;
    return sent;
  }

  /** An edit is safe to repeat, so it leaves no doubt. False when the message is gone or may not be changed. */
  private async edit(sent: Sent, part: Outgoing): Promise<boolean> {
    try {
      await this.lane.connection.channel.edit?.(sent, part);
      return true;
    } catch (error) {
      if (!(error instanceof ChannelFailure) || error.details.capability === 'cards') throw error;
      if (error.kind === 'rejected' || error.kind === 'unsupported' || error.kind === 'stopped') return false;
      throw error;
    }
  }

  /** Gives the part if it did arrive. Otherwise waits for a platform that answers, and counts the resend. */
  private async settleDoubt(part: Outgoing): Promise<Sent | undefined> {
    const { delivery } = this;
    const { channel, log } = this.lane.connection;
    const found = await channel.findSent?.(part, new Date(delivery.createdAt));
    if (found) return found;
    const isKnownMissing = channel.findSent !== undefined && !channel.findSentMayMiss;
    if (!isKnownMissing) await channel.probe?.();

    const resend = planResend(delivery.part, isKnownMissing);
    if (!resend) throw new ChannelFailure('rejected', 'The platform confirmed none of the sends.');
    if (!isKnownMissing) {
      delivery.repeats++;
      log.warn({ delivery: delivery.id, after: delivery.part.doubt }, 'Sending a reply again that may have arrived');
    }
    delivery.part = resend;
    return undefined;
  }

  /** False when the slot is far enough off that the delivery went back to wait for it. */
  private async keepPace({ to, replaces }: Part): Promise<boolean> {
    const rules = this.lane.paceRules(to, replaces ? 'edit' : 'send');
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

  private renewClaim(timeoutMs = SEND_TIMEOUT_MS): Promise<boolean> {
    this.claimedAt = performance.now();
    return this.deliveries.markSending(this.delivery, timeoutMs);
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
    const cause = redact(failure.message, workspaceOf(lane.connection.name));
    const plan = planRetry(delivery, failure, sendingForMs);
    observer?.sendFailed(lane.connection.name, failure.kind, !!plan.giveUp);

    if (plan.giveUp) {
      lane.connection.log.error({ delivery: delivery.id, error: cause }, 'Gave up on a reply');
      const to = {
        connection: lane.connection.name,
        threadId: delivery.threadId,
        address: delivery.address,
        trace: delivery.trace,
      };
      const isAwaited = (delivery.kind === 'reply' || delivery.kind === 'approval') && !failure.details.untilTheyWrite;
      await this.deliveries.markFailed(
        delivery,
        cause,
        isAwaited ? noticeTo(to, noticeOf(await lane.notices(), 'undeliverable')) : undefined,
      );
      return;
    }
    lane.connection.log.warn(
      { delivery: delivery.id, error: cause, waitMs: plan.waitMs },
      'A send failed; trying again',
    );
    if (failure.kind === 'credentials') lane.report(cause);
    if (failure.details.retryAfterMs !== undefined) lane.yieldToAnswers(failure);
    delivery.part = plan.part;
    await this.postpone(plan.waitMs, cause);
  }
}
