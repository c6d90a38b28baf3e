import { backoffMs, type ChannelFailure } from '@gatehouse/core';
import { type ClaimedDelivery, DELIVERY_CLAIM_MS, type PartProgress } from '@gatehouse/store';

/** About a day of an unreachable platform. */
const MAX_FAILURES = 1500;
const MAX_RESENDS = 12;
const MAX_BLIND_RESENDS = 2;
const LONGEST_PARKING_MS = 7 * 24 * 3600_000;
const LONGEST_BACKOFF_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 24 * 3600_000;

export type RetryPlan = { giveUp: true } | { giveUp: false; waitMs: number; part: PartProgress };

/** @param sendingForMs how long ago the send began, if it was a send that failed and not a question about one */
export function planRetry(
  { part, createdAt }: Pick<ClaimedDelivery, 'part' | 'createdAt'>,
  { kind, details }: ChannelFailure,
  sendingForMs?: number,
): RetryPlan {
  const failures = (part.failures ?? 0) + 1;
  if (!['retry', 'uncertain', 'credentials'].includes(kind) || failures > MAX_FAILURES) return { giveUp: true };
  if (details.untilTheyWrite) {
    const waitMs = Date.parse(createdAt) + LONGEST_PARKING_MS - Date.now();
    // A little in the past, so that a message which came during the call counts.
    const parkedAt = new Date(Date.now() - (sendingForMs ?? 0)).toISOString();
    return waitMs > 0 ? { giveUp: false, waitMs, part: { ...part, failures, paced: 0, parkedAt } } : { giveUp: true };
  }

  const next: PartProgress = { ...part, failures, paced: 0, parkedAt: undefined };
  let waitMs = Math.min(details.retryAfterMs ?? backoffMs(failures, 500, LONGEST_BACKOFF_MS), LONGEST_RETRY_AFTER_MS);
  if (kind === 'credentials') waitMs = backoffMs(failures, 5000, LONGEST_BACKOFF_MS);
  if (kind === 'uncertain' && sendingForMs !== undefined) {
    next.doubt = details.timedOut ? 'no_answer' : 'server_error';
    // The platform may still be working on a request whose answer we never got.
    if (details.timedOut) waitMs = Math.max(waitMs, DELIVERY_CLAIM_MS - sendingForMs);
  }
  return { giveUp: false, waitMs: Math.max(waitMs, 100), part: next };
}

/** The part's progress once it is sent again after a doubt. Nothing when it may not be. */
export function planResend(part: PartProgress, knownToBeMissing: boolean): PartProgress | undefined {
  const resends = (part.resends ?? 0) + 1;
  const blindResends = (part.blindResends ?? 0) + Number(!knownToBeMissing && part.doubt === 'no_answer');
  if (resends > MAX_RESENDS || blindResends > MAX_BLIND_RESENDS) return undefined;
  return { ...part, doubt: undefined, resends, blindResends };
}
