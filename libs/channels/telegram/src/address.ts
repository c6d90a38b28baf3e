/** Where a reply goes. It is stored with the message, so a change must keep old ones readable. */
export type TelegramAddress = {
  chatId: number;
  topicId?: number;
  /** In a group, the message that is being answered. */
  messageId?: number;
};
