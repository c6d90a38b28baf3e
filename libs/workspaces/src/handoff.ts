import type { Bus } from '@gatehouse/bus';
import { type Bot, resumeAfterOf } from '@gatehouse/config';
import type { Coordination } from '@gatehouse/coordination';
import type { Handoffs, Pause, Store } from '@gatehouse/store';

interface Backends {
  store: Store;
  bus: Bus;
  coordination: Coordination;
}

/** Silences the agent in a thread, and stops the answer that it is writing. */
export async function takeOver(
  { store, bus, coordination }: Backends,
  bot: Bot,
  {
    resumeAfterMs = resumeAfterOf(bot.agent),
    ...pause
  }: Partial<Pause> & Required<Pick<Pause, 'threadId' | 'takenBy'>>,
): Promise<void> {
  for (const turnId of await store.handoffs.pause({ ...pause, resumeAfterMs })) bus.interrupts.send(turnId);
  coordination.turnQueue.wake(pause.threadId);
}

/** False when the agent already had the thread. */
export async function handBack(
  { store, coordination }: Backends,
  ...[threadId, options]: Parameters<Handoffs['resume']>
): Promise<boolean> {
  const wasPaused = await store.handoffs.resume(threadId, options);
  if (wasPaused) coordination.turnQueue.wake(threadId);
  return wasPaused;
}
