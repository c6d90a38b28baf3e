import type { AgentConfig } from '@gatehouse/config';
import type { Coordination } from '@gatehouse/coordination';

/** Counts one call of a user's, from any device or chat and on any replica. A change is a call too. */
export async function countCall(
  { rateLimits }: Coordination,
  { callsPerMinute, changesPerMinute }: AgentConfig['limits'],
  userId: string,
  {
    isChange,
    id = crypto.randomUUID(),
    writtenAt = Date.now(),
  }: { isChange: boolean; id?: string; writtenAt?: number },
) {
  const use = await rateLimits.countMessage(`calls:${userId}`, { id, writtenAt }, callsPerMinute);
  return use === 'within' && isChange
    ? rateLimits.countMessage(`changes:${userId}`, { id, writtenAt }, changesPerMinute)
    : use;
}
