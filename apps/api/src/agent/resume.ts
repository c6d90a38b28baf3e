import { type Ballot, decide, type Desk } from '@gatehouse/approvals';
import { BadInput } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import type { Approval } from '@gatehouse/store';
import type { Asker, Reply, Waiting } from '../asker.js';

/** Decides the one of a thread's open requests that a ballot is for, and waits for the rest of its turn. */
export function resumed(
  { desk, asker }: { desk: Desk; asker: Asker },
  open: Approval[],
  ballot: Ballot & { requestID?: string },
): (waiting: Waiting) => Promise<Reply> {
  const [approval, another] = open.filter(({ id }) => id === (ballot.requestID ?? id));
  if (!approval) throw new Refused(409, 'No such request is open in this thread.');
  if (another) throw new BadInput('Several requests are open. Give the requestID of one.');
  const vote = async () => {
    const result = await decide(desk, { id: approval.id }, ballot);
    if (!result.accepted) throw new Refused(result.status, result.notice.text);
  };
  return (waiting) => asker.resume(approval.turnId, waiting, vote);
}
