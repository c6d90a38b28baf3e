import type { ThreadRef } from '@gatehouse/core';

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type SignalAddress = {
  /** A person's account id or number. Absent in a group. */
  recipient?: string;
  groupId?: string;
  /** In a group, the message that is being answered. */
  quote?: { author: string; timestamp: number };
  /** The recipient is our own account. */
  isNoteToSelf?: boolean;
};

const GROUP = 'group:';

export const threadOf = ({ recipient = '', groupId }: SignalAddress): ThreadRef =>
  groupId ? { key: GROUP + groupId, isGroup: true } : { key: recipient, isGroup: false };

/** The parameters by which the daemon's methods name a conversation. */
export const targetOf = ({ recipient, groupId }: SignalAddress) => (groupId ? { groupId } : { recipient: [recipient] });

export function addressOf(chat: string) {
  const address: SignalAddress = chat.startsWith(GROUP) ? { groupId: chat.slice(GROUP.length) } : { recipient: chat };
  return { thread: threadOf(address), address };
}
