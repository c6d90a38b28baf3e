import type { Session } from '@gatehouse/config';
import { type Envelope, noticeOf, type Notices } from '@gatehouse/core';
import type { ThreadLoad, Verdict } from '@gatehouse/store';

/** What a message does to its thread. Only the person whose turn it is steers or interrupts it; others queue. */
export function applyPolicy(
  { policy: usual, maxQueueDepth }: Session,
  { current, waiting }: ThreadLoad,
  { event, caller }: Envelope,
  notices: Notices,
): Verdict {
  const policy = caller?.steers ? 'steer' : usual;
  // Either way it waits as a turn that another may take in: at a checkpoint, or as that turn begins.
  const steers = policy === 'steer' || policy === 'collect';
  if (!current) return { outcome: 'accepted', steers };

  // The turn that carries out a decision is not its requester's to stop.
  const ownTurn = current.senderId === event.sender.id && !current.isOutcome;
  const interrupts = policy === 'interrupt' && ownTurn ? current.turnId : undefined;
  const notice = current.awaitsDecision && !interrupts ? noticeOf(notices, 'waitingForDecision') : undefined;
  // A caller would hang for as long as the request stays open.
  if (notice && caller) return { outcome: 'held' };

  const isFull = maxQueueDepth > 0 && waiting >= maxQueueDepth && !(steers && ownTurn);
  if (policy !== 'reject' && !isFull) return { outcome: 'accepted', steers, interrupts, notice };
  const busy = noticeOf(notices, 'busy');
  return { outcome: 'busy', notice: notice ? { ...busy, text: `${notice.text} ${busy.text}` } : busy };
}
