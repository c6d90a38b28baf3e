import { ChannelFailure, type ChannelState, pause } from '@gatehouse/core';
import type { APIGatewaySessionStartLimit } from 'discord-api-types/v10';

// Discord resets the token of a bot that identifies 1000 times in a day. The slow pace allows 720.
const FAST = { count: 100, everyMs: 5000 };
const SLOW_EVERY_MS = 120_000;
const DAY_MS = 86_400_000;
// Left for whatever else uses the token.
const RESERVE = 20;
const KEY = 'identifies';

type Spending = { since: number; count: number; lastAt: number };

/** Waits for the connection's turn to identify, or throws where that is far off. Gives the call that counts one. */
export async function awaitIdentify(
  state: ChannelState,
  { remaining, reset_after }: APIGatewaySessionStartLimit,
  signal: AbortSignal,
): Promise<() => Promise<void>> {
  if (remaining <= RESERVE) {
    throw holdBack(
      `Discord allows this bot only ${remaining} more sessions today, and then resets its token`,
      reset_after,
    );
  }
  const stored = await state.get<Spending>(KEY);
  const { since, count, lastAt } =
    stored && stored.since + DAY_MS > Date.now()
      ? stored
      : { since: Date.now(), count: 0, lastAt: stored?.lastAt ?? 0 };

  const everyMs = count < FAST.count ? FAST.everyMs : SLOW_EVERY_MS;
  const waitMs = lastAt + everyMs - Date.now();
  if (count >= FAST.count && waitMs > 0) throw holdBack(`The bot has started ${count} Discord sessions today`, waitMs);
  if (waitMs > 0) await pause(Math.min(waitMs, everyMs), signal);
  return () => state.set(KEY, { since, count: count + 1, lastAt: Date.now() } satisfies Spending);
}

function holdBack(cause: string, retryAfterMs: number): ChannelFailure {
  return new ChannelFailure('retry', `${cause}. The next starts in ${Math.ceil(retryAfterMs / 60_000)} min.`, {
    retryAfterMs,
  });
}
