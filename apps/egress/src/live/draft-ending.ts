import { type Channel, ChannelFailure, type NativeStream, type Sent, type TaskCard } from '@gatehouse/core';
import type { ClaimedDelivery, Shown } from '@gatehouse/store';
import { draftsSince, keyOfCurrent, settledLength, streamHolds } from './shown-text.js';

/** What is left to send of a reply that was shown while it grew. */
export type Remainder =
  | { streamed: Sent }
  | { streamed?: undefined; text: string; replaces?: Sent; mayLeaveDraft?: boolean };

/** For a `catch`: a rate limit is waited out, and any other failure leaves the message to be mended by an edit. */
function unlessLimited(error: unknown): false {
  if (error instanceof ChannelFailure && error.kind === 'retry') throw error;
  return false;
}

/** Whether or not the platform still knows the stream. */
export async function stopAsItIs(stream: NativeStream, sent: Sent): Promise<void> {
  await stream.stop(sent, { text: '' }).catch(unlessLimited);
}

/** Ends a stream with the rest of the text where that is safe. In any doubt the message is written anew, by an edit. */
export async function remainderOf(
  channel: Channel,
  delivery: ClaimedDelivery,
  draft: { id: string; shown: Shown },
  card?: TaskCard,
): Promise<Remainder> {
  const { shown } = draft;
  const text = delivery.text.slice(settledLength(shown, delivery.text));
  if (delivery.sentIds.length > 0) return { text };

  const lost = { to: delivery.address, key: keyOfCurrent(draft.id, shown), text: '' };
  const current = shown.isUnsure ? await channel.findSent?.(lost, draftsSince()) : shown.current;
  const { stream } = channel;
  const open = shown.current?.stream;
  if (!current) return { text, mayLeaveDraft: shown.isUnsure && !channel.findSent };

  if (stream && (open || shown.isUnsure)) {
    const isFirstTry =
      !delivery.part.doubt && !delivery.part.failures && !(delivery.details && 'files' in delivery.details);
    if (open && isFirstTry && streamHolds(shown, text) && Buffer.byteLength(text) <= stream.maxBytes) {
      const rest = { text: text.slice(open.length), card, shownCard: open.card };
      if (await stream.stop(current, rest).then(() => true, unlessLimited)) return { streamed: current };
    }
    await stopAsItIs(stream, current);
  }
  return { text, replaces: { id: current.id } };
}
