import { setTimeout as sleep } from 'node:timers/promises';

/** Doubles from `firstMs` up to `maxMs`. Jitter takes off up to a fifth, so that replicas do not retry in step. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.round(Math.min(maxMs, firstMs * 2 ** Math.max(0, failures - 1)) * (1 - Math.random() / 5));
}

/** Sleeps, and wakes early, with no error, when the signal aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** Whether the work settled in time. It goes on regardless. */
export async function settlesWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const settled = new AbortController();
  const stop = () => settled.abort();
  work.then(stop, stop);
  await pause(ms, settled.signal);
  return settled.signal.aborted;
}
