import type { Address, ThreadRef } from '@gatehouse/core';

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type DiscordAddress = {
  /** Absent for a direct message that we start. */
  channelId?: string;
  /** The other person, in a direct message. */
  userId?: string;
  /** In a server's channel, the message that is being answered. */
  messageId?: string;
  /** The reply goes to a thread of this name, opened on `messageId`. */
  threadName?: string;
  /** The reply answers a command, and is shown to `userId` alone. */
  interaction?: { id: string; applicationId: string; token: string };
};

/** A direct message is named by its person, since that is all that a configured `chat` knows. */
export function threadOf({ channelId, userId, messageId, threadName }: DiscordAddress): ThreadRef {
  if (userId) return { key: `user:${userId}`, isGroup: false };
  // A thread takes the id of the message that it is opened on.
  return { key: String(threadName ? messageId : channelId), isGroup: true };
}

export function addressOf(chat: string) {
  const address: DiscordAddress = chat.startsWith('user:') ? { userId: chat.slice(5) } : { channelId: chat };
  return { thread: threadOf(address), address };
}

export const isPublic = (to: Address): boolean => !(to as DiscordAddress).userId;
