import type { Address, CallKind, PaceRule } from '@gatehouse/core';
import { placeOf } from './address.js';

export const EDIT_EVERY_MS = 1500;

/** Slack counts each method for the whole workspace. Burst and refill together keep within a minute's allowance. */
const perMinute = (key: string, calls: number, burst: number): PaceRule => ({
  key,
  everyMs: Math.ceil(60_000 / (calls - burst)),
  burst,
});

const RULES: Record<CallKind, PaceRule> = {
  send: perMinute('post', 300, 20),
  edit: perMinute('update', 50, 5),
  typing: perMinute('status', 100, 10),
  // Each start has one stop, which has the same limit.
  streamStart: perMinute('start', 20, 5),
  streamAppend: perMinute('append', 100, 10),
};

export function pace(to: Address, call: CallKind): PaceRule[] {
  const inChannel = { key: `channel:${placeOf(to).channel}`, everyMs: 1000, burst: 3 };
  return call === 'send' ? [inChannel, RULES.send] : [RULES[call]];
}
