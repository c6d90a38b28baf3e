import { messageOf, pause } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';

const BETWEEN_SWEEPS_MS = 1000;
const BETWEEN_PAGES_MS = 200;

/**
 * The whole recovery from a lost wake-up, a dead replica or a wiped Redis: go through the unfinished rows, again and again.
 * @param sweep handles the page after the cursor, and gives the next cursor unless that page was the last
 */
export async function keepSweeping(
  sweep: (cursor?: string) => Promise<string | undefined>,
  stop: AbortSignal,
  log: Logger,
): Promise<void> {
  let cursor: string | undefined;
  while (!stop.aborted) {
    try {
      cursor = await sweep(cursor);
    } catch (error) {
      if (!stop.aborted) log.warnSparingly({ error: messageOf(error) }, 'A sweep failed; trying again');
    }
    await pause(cursor ? BETWEEN_PAGES_MS : BETWEEN_SWEEPS_MS, stop);
  }
}
