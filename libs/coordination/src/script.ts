import type { Redis } from 'ioredis';

export type Script<Result> = (keys: string[], args: (string | number)[]) => Promise<Result>;

/** Starts a script. Every replica's time is Redis's, in milliseconds. */
export const NOW = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

export function defineScript<Result>(redis: Redis, name: string, lua: string): Script<Result> {
  redis.defineCommand(name, { lua });
  const commands = redis as unknown as Record<string, (...args: unknown[]) => Promise<Result>>;
  const command = (commands[name] as (typeof commands)[string]).bind(redis);
  return (keys, args) => command(keys.length, keys, args);
}
