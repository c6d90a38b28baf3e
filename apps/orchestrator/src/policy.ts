import type { Session } from '@gatehouse/config';
import type { ThreadLoad, Verdict } from '@gatehouse/store';

/** What a message does to its thread. Only the person whose turn it is steers or interrupts it; others queue. */
export function applyPolicy(
  { policy, maxQueueDepth }: Session,
  { current, waiting }: ThreadLoad,
  senderId: string,
  busyNotice: string,
): Verdict {
  const steers = policy === 'steer';
  if (!current) return { outcome: 'accepted', steers };

  const ownTurn = current.senderId === senderId;
  if (steers && ownTurn) return { outcome: 'accepted', steers };
  const isFull = maxQueueDepth > 0 && waiting >= maxQueueDepth;
  if (policy === 'reject' || isFull) return { outcome: 'busy', notice: busyNotice };
  return { outcome: 'accepted', steers, interrupts: policy === 'interrupt' && ownTurn ? current.turnId : undefined };
}
