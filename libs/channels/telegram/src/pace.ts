import type { Address, CallKind, PaceRule } from '@gatehouse/core';
import type { TelegramAddress } from './address.js';

// Burst and refill together keep within 30 a second for a bot, and 20 a minute in a group.
const BOT_PACE: PaceRule = { key: 'bot', everyMs: 40, burst: 5 };
const GROUP_PACE = { everyMs: 3400, burst: 3 };
const PRIVATE_PACE = { everyMs: 1000, burst: 3 };
const TYPING_PACE = { everyMs: 1000, burst: 3 };

// Slower than a chat's refill, so that a growing reply leaves room for its last edit.
const GROUP_EDIT_MS = 4000;
const PRIVATE_EDIT_MS = 1200;

const isGroup = (to: Address) => (to as TelegramAddress).chatId < 0;

/** An edit is taken to count as a message. The typing sign is none, and must not hold up the reply that it announces. */
export function pace(to: Address, call: CallKind): PaceRule[] {
  const { chatId } = to as TelegramAddress;
  if (call === 'typing') return [{ key: `typing:${chatId}`, ...TYPING_PACE }, BOT_PACE];
  return [{ key: `chat:${chatId}`, ...(isGroup(to) ? GROUP_PACE : PRIVATE_PACE) }, BOT_PACE];
}

export const editEveryMs = (to: Address): number => (isGroup(to) ? GROUP_EDIT_MS : PRIVATE_EDIT_MS);
