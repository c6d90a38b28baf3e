import type { ChannelState, Sent } from '@gatehouse/core';

// Longer than a reply is held for someone to write, and than Meta repeats a status.
const KEEP_MS = 8 * 24 * 3600_000;

/** Meta echoes a message's key in each of its statuses. It has no history to search. */
export function noteSent(state: ChannelState, key: string, id: string): Promise<void> {
  return state.set(`sent:${key}`, id, { keepMs: KEEP_MS });
}

export async function sentWith(state: ChannelState, key: string): Promise<Sent | undefined> {
  const id = await state.get<string>(`sent:${key}`);
  return id === undefined ? undefined : { id };
}
