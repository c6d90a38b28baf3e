/** How Meta names a person. It may give either alone. */
export type Ids = {
  /** With its plus. */
  phone?: string;
  /** The business-scoped user id. */
  userId?: string;
};

/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type WhatsAppAddress = Ids & {
  /** The message that is being answered, and its time. */
  messageId?: string;
  wroteAt?: number;
};

export const withPlus = (phone: string): string => phone.replace(/^\+?/, '+');

export const keyOf = ({ phone, userId }: Ids): string => phone ?? userId ?? '';

export function addressOf(chat: string) {
  const address: WhatsAppAddress = chat.includes('.') ? { userId: chat } : { phone: withPlus(chat) };
  return { thread: { key: keyOf(address), isGroup: false }, address };
}
