import type { ChannelState, Json } from '@gatehouse/core';

/** A channel's notes for tests of one channel alone. Give one to two harnesses to play a restart or a second replica. */
export function memoryState(): ChannelState {
  const notes = new Map<string, { json: string; expiresAt: number }>();
  const live = () => [...notes].filter(([, { expiresAt }]) => expiresAt > Date.now());
  return {
    async get<Value extends Json>(key: string) {
      const note = notes.get(key);
      return note && note.expiresAt > Date.now() ? (JSON.parse(note.json) as Value) : undefined;
    },
    async set(key, value, options) {
      notes.delete(key);
      notes.set(key, { json: JSON.stringify(value), expiresAt: Date.now() + (options?.keepMs ?? Infinity) });
    },
    delete: async (key) => void notes.delete(key),
    list: async <Value extends Json>(prefix: string, limit: number) =>
      live()
        .filter(([key]) => key.startsWith(prefix))
        .reverse()
        .slice(0, limit)
        .map(([key, { json }]): [string, Value] => [key, JSON.parse(json) as Value]),
  };
}
