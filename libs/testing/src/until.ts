import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a truthy result. The limit is far above any real wait, so that no test depends on speed. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 60_000): Promise<NonNullable<T>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Still false after ${timeoutMs} ms: ${check.toString()}`);
    await sleep(20);
  }
}
