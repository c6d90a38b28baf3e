import { BadInput, type ButtonPress, type InboundEvent, type InboundMessage, type Sender } from '@gatehouse/core';
import type { CallbackQuery, Message, Update, User } from '@grammyjs/types';
import { type TelegramAddress, threadKeyOf } from './address.js';
import { attachmentsOf, describeContent } from './media.js';
import { type Bot, readText } from './text.js';

const MAX_QUOTE_LENGTH = 500;

// What people send, besides text. Any other message is a service message, of which there are more kinds every year.
const MEDIA: (keyof Message)[] = [
  'photo',
  'document',
  'voice',
  'sticker',
  'video',
  'video_note',
  'audio',
  'animation',
  'live_photo',
  'paid_media',
  'story',
  'contact',
  'location',
  'poll',
  'dice',
  'game',
  'checklist',
  'rich_message',
];

/** Undefined for an update that asks nothing of us. Throws for a malformed one. */
export function parseUpdate(bot: Bot, update: Update): InboundEvent | undefined {
  // After a quiet week update ids restart at random, so one alone could match an old event and drop a new one.
  const prefix = `${bot.id}:${update.update_id}`;
  const { message, callback_query: press } = update;
  if (message) return parseMessage(bot, message, `${prefix}:${message.message_id}`);
  return press && parsePress(press, `${prefix}:${press.id}`);
}

function parseMessage(bot: Bot, message: Message, platformId: string): InboundMessage | undefined {
  if (message.is_automatic_forward || (message.from?.is_bot && !message.sender_chat)) return undefined;
  if (message.text === undefined && !MEDIA.some((kind) => kind in message)) return undefined;

  const { thread, replyTo } = placeOf(message);
  const { text, namesBot, commandsAnotherBot } = readText(bot, message);
  if (commandsAnotherBot && thread.isGroup) return undefined;

  // A message in a topic that replies to nothing is given the topic's opening as its parent.
  const parent = message.reply_to_message?.forum_topic_created ? undefined : message.reply_to_message;
  const repliesToBot = parent?.from?.id === bot.id;
  return {
    kind: 'message',
    platformId,
    thread,
    sender: senderOf(message),
    replyTo,
    sentAt: message.date * 1000 || undefined,
    text: text || describeContent(message),
    // In a group the bot hears of someone's file only when it is asked about it, in a reply.
    attachments:
      attachmentsOf(message) ??
      (parent && thread.isGroup && namesBot && !repliesToBot ? attachmentsOf(parent) : undefined),
    context: contextOf(bot, message, parent),
    addressed: !thread.isGroup || namesBot || repliesToBot,
  };
}

function parsePress({ from, message, data }: CallbackQuery, platformId: string): ButtonPress | undefined {
  if (!message || typeof data !== 'string') return undefined;
  return { kind: 'press', platformId, ...placeOf(message), sender: personOf(from), value: data };
}

function placeOf({ chat, message_id, message_thread_id, is_topic_message }: Message) {
  if (!Number.isInteger(chat.id)) throw new BadInput('The chat has no id');
  const isGroup = chat.type !== 'private';
  // Plain replies also carry a thread id. Only topics are separate conversations.
  const topicId = is_topic_message ? message_thread_id : undefined;
  const replyTo: TelegramAddress = { chatId: chat.id, topicId, messageId: isGroup ? message_id : undefined };
  if (isGroup && chat.username) replyTo.isPublic = true;
  return { thread: { key: threadKeyOf(replyTo), isGroup }, replyTo };
}

function senderOf({ from, sender_chat: chat }: Message): Sender {
  // For anonymous admins and channels, `from` is one stand-in that all of Telegram shares.
  return chat ? { id: `chat:${chat.id}`, name: chat.title ?? 'Anonymous', shared: true } : personOf(from);
}

function personOf(user: User | undefined): Sender {
  if (!user || !Number.isInteger(user.id)) throw new BadInput('The sender has no id');
  const name = user.last_name ? `${user.first_name} ${user.last_name}` : user.first_name;
  return { id: String(user.id), name: name || String(user.id) };
}

function contextOf(bot: Bot, { quote }: Message, parent: Message | undefined): string | undefined {
  // The agent has its own messages already, but not which part of one a quote points at.
  const quoted = quote?.text ?? (parent && parent.from?.id !== bot.id ? readText(bot, parent).text : undefined);
  if (!quoted) return undefined;
  const author = parent?.sender_chat?.title ?? parent?.from?.first_name ?? 'a message from elsewhere';
  return `In reply to ${author}: ${shorten(quoted)}`;
}

function shorten(text: string): string {
  if (text.length <= MAX_QUOTE_LENGTH) return text;
  return `${text.slice(0, MAX_QUOTE_LENGTH).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
