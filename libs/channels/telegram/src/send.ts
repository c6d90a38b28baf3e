import type { Address, Button, Outgoing, Sent, Typing } from '@gatehouse/core';
import type { InlineKeyboardMarkup } from '@grammyjs/types';
import type { TelegramAddress } from './address.js';
import { type Place, sendFile } from './files.js';
import { toPlainText } from './render.js';
import { type BotApi, Rejection } from './transport.js';

const NO_PREVIEW = { is_disabled: true };
const BUTTONS_IN_A_ROW = 2;

export async function send(api: BotApi, message: Outgoing): Promise<Sent> {
  try {
    return await sendTo(api, message.to as TelegramAddress, message);
  } catch (error) {
    if (!(error instanceof Rejection && error.migratedToChatId)) throw error;
    // The old group's message ids name other messages in the supergroup, so this one replies to none.
    return sendTo(api, { chatId: error.migratedToChatId }, message);
  }
}

export async function edit(api: BotApi, sent: Sent, { text }: Outgoing): Promise<void> {
  const [chatId, messageId] = sent.id.split(':').map(Number);
  try {
    await asHtmlOrPlain(text, (body, parseMode) =>
      api('editMessageText', {
        chat_id: chatId,
        message_id: messageId,
        text: body,
        parse_mode: parseMode,
        link_preview_options: NO_PREVIEW,
        reply_markup: keyboardOf([]),
      }),
    );
  } catch (error) {
    if (!isRejected(error, /message is not modified/)) throw error;
  }
}

export const typing = (api: BotApi): Typing => ({
  lastsMs: 5000,
  async show(to: Address) {
    const { chatId, topicId } = to as TelegramAddress;
    await api('sendChatAction', { chat_id: chatId, message_thread_id: topicId, action: 'typing' });
  },
});

async function sendTo(
  api: BotApi,
  { chatId, topicId, messageId }: TelegramAddress,
  { text, buttons, files: [file] = [] }: Outgoing,
) {
  const place: Place = {
    chat_id: chatId,
    message_thread_id: topicId,
    reply_parameters: messageId ? { message_id: messageId, allow_sending_without_reply: true } : undefined,
  };
  const sent = file
    ? await sendFile(api, place, file)
    : await asHtmlOrPlain(text, (body, parseMode) =>
        api('sendMessage', {
          ...place,
          text: body,
          parse_mode: parseMode,
          link_preview_options: NO_PREVIEW,
          reply_markup: buttons?.length ? keyboardOf(buttons) : undefined,
        }),
      );
  // A message id is unique only in its chat, which after a migration is not the chat of the address.
  return { id: `${chatId}:${sent.message_id}` };
}

async function asHtmlOrPlain<T>(html: string, call: (text: string, parseMode?: 'HTML') => Promise<T>): Promise<T> {
  try {
    return await call(html, 'HTML');
  } catch (error) {
    if (!isRejected(error, /can't parse entities|ENTITIES_TOO_LONG/)) throw error;
    return call(toPlainText(html));
  }
}

function isRejected(error: unknown, cause: RegExp): boolean {
  return error instanceof Rejection && cause.test(error.message);
}

function keyboardOf(buttons: Button[]): InlineKeyboardMarkup {
  const keys = buttons.map(({ label, value }) => ({ text: label, callback_data: value }));
  const rows = [];
  while (keys.length > 0) rows.push(keys.splice(0, BUTTONS_IN_A_ROW));
  return { inline_keyboard: rows };
}
