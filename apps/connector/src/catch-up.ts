import type { Connection } from '@gatehouse/connections';
import { type CatchUp, ChannelFailure, type Intake, messageOf, pause } from '@gatehouse/core';

const NOTE = 'host:caught-up';
// Covers a platform's clock, and a message that it lists a little late.
const OVERLAP_MS = 120_000;
const FURTHEST_BACK_MS = 7 * 24 * 3600_000;

type Mark = { began: number; upTo: number };

async function catchUpOnce(
  { state }: Connection,
  catchUp: CatchUp,
  intake: Pick<Intake, 'signal' | 'store'>,
): Promise<void> {
  const now = Date.now();
  const mark = await state.get<Mark>(NOTE);
  // What was written before the bot first ran was not written to it.
  if (mark) await catchUp.run(new Date(Math.max(mark.began, mark.upTo - OVERLAP_MS, now - FURTHEST_BACK_MS)), intake);
  intake.signal.throwIfAborted();
  await state.set(NOTE, { began: mark?.began ?? now, upTo: now });
}

/** At once and then on a timer, since a webhook can be missed while every replica is up too. */
export async function keepCatchingUp(
  connection: Connection,
  catchUp: CatchUp,
  intake: Pick<Intake, 'signal' | 'store'>,
): Promise<void> {
  const { signal } = intake;
  while (!signal.aborted) {
    let waitMs = catchUp.everyMs;
    try {
      if (!connection.secretFault) await catchUpOnce(connection, catchUp, intake);
    } catch (error) {
      if (signal.aborted) return;
      connection.log.warn({ error: messageOf(error) }, 'Catching up failed; it will be tried again');
      if (error instanceof ChannelFailure) waitMs = Math.max(waitMs, error.details.retryAfterMs ?? 0);
    }
    await pause(waitMs, signal);
  }
}
