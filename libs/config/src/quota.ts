import type { Quota } from './bot.js';

export const USUAL_QUOTA = {
  public: { messagesPerMinute: 20, tokensPerSenderPerDay: 500_000, tokensPerDay: 20_000_000, sendsPerDay: 10_000 },
  staff: {
    messagesPerMinute: 60,
    tokensPerSenderPerDay: 10_000_000,
    tokensPerDay: 1_000_000_000,
    sendsPerDay: 200_000,
  },
};

/** The given limits over the usual ones. `false` lifts a daily one. */
export function quotaOf(usual: Quota, given: { [Key in keyof Quota]?: number | false } = {}): Quota {
  return Object.fromEntries(Object.entries({ ...usual, ...given }).filter(([, limit]) => limit)) as unknown as Quota;
}
