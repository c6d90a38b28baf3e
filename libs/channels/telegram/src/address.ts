/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type TelegramAddress = {
  chatId: number;
  topicId?: number;
  /** In a group, the message that is being answered. */
  messageId?: number;
  /** The group has a username, so anyone can read it. */
  isPublic?: true;
};

export const threadKeyOf = ({ chatId, topicId }: TelegramAddress): string =>
  topicId ? `${chatId}:${topicId}` : String(chatId);

export function addressOf(chat: string) {
  const [chatId = 0, topicId] = chat.split(':').map(Number);
  const address: TelegramAddress = { chatId, topicId };
  return { thread: { key: threadKeyOf(address), isGroup: chatId < 0 }, address };
}
