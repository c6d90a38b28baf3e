import type { Address, Sent, ThreadRef } from '@gatehouse/core';

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type Place = {
  channel: string;
  threadTs?: string;
  /** Who asked, and their workspace. A stream in a channel must name both. */
  user?: string;
  team?: string;
  /** The channel is shared with another organisation. */
  shared?: boolean;
  /** The answer to a slash command, which `user` alone may see. */
  private?: boolean;
  responseUrl?: string;
};

export const placeOf = (to: Address) => to as Place;

export const isDirect = (channel: string) => channel.startsWith('D');

/** A whole DM is one conversation. In a channel, each thread is. */
export function threadOf({ channel, threadTs }: Place): ThreadRef {
  const isGroup = !isDirect(channel);
  return { key: isGroup && threadTs ? `${channel}:${threadTs}` : channel, isGroup };
}

export function addressOf(chat: string) {
  const [channel = '', threadTs] = chat.split(':');
  const address: Place = { channel, threadTs };
  return { thread: threadOf(address), address };
}

export const sentOf = (channel: string, ts: string | undefined): Sent => ({ id: `${channel}:${ts}` });

/** A file or a private answer is no message that can be found again, and has no `ts`. */
export function messageIn({ id }: Sent): { channel: string; ts?: string } {
  const [channel = '', ts] = id.split(':');
  return { channel, ts };
}

export const tsAt = (epochMs: number) => (epochMs / 1000).toFixed(6);

/** A `ts` has more digits than a float keeps. */
export const compareTs = (one: string, other: string) => one.length - other.length || one.localeCompare(other, 'en');

/** An event's id starts with its workspace and ends with its own. A DM has no thread but itself. */
export function locate(threadKey: string, platformId: string) {
  const [channelId = '', threadId = channelId] = threadKey.split(':');
  const parts = platformId.split(':');
  return { teamId: parts[0] ?? '', channelId, threadId, messageId: parts.at(-1) ?? '' };
}
