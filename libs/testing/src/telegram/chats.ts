import type { Chat, InlineKeyboardMarkup, Opts, User } from '@grammyjs/types';
import type { FakeFile, Said, Shown } from '../fake-platform.js';
import { visibleText } from './html.js';
import { badRequest } from './refusal.js';

export type SendParams = Opts<never>['sendMessage'];
export type EditParams = Opts<never>['editMessageText'];
type Place = Pick<Said, 'thread' | 'group'>;

// Real ids exceed 32 bits.
export const BOT = { id: 8_000_000_001, is_bot: true, first_name: 'Gatehouse', username: 'GatehouseBot' };
const FIRST_PERSON_ID = 7_000_000_000;
const FIRST_PRIVATE_CHAT_ID = 5_000_000_000;
const FIRST_GROUP_ID = -4_000_000_000;
const FIRST_SUPERGROUP_ID = -1_002_000_000_000;
const GENERAL_TOPIC_ID = 1;
const CHAT_ACTION = /^(typing|choose_sticker|find_location|(upload|record)_\w+)$/;

interface Room {
  chat: Chat;
  thread: number;
  lastMessageId: number;
  messageIds: Set<number>;
  timesTyping: number;
  migratedTo?: number;
}

interface Post {
  room: Room;
  messageId: number;
  topicId?: number;
  content: Omit<Shown, 'id'>;
  file?: FakeFile;
  /** The texts that edits have replaced. */
  earlier?: string[];
}

export function person(from = 1): User {
  return { id: FIRST_PERSON_ID + from, is_bot: false, first_name: `Person${from}`, username: `person${from}` };
}

/** The chats that the bot is in, and what it has written there. */
export class Chats {
  readonly #rooms = new Map<number, Room>();
  readonly #posts: Post[] = [];

  /** A person's message, as an update carries it. */
  compose(said: Said) {
    const room = this.#roomAt(said);
    const mention = said.group && said.mention !== false ? `@${BOT.username}` : undefined;
    return {
      ...envelope(room, addMessage(room), person(said.from)),
      text: mention ? `${mention} ${said.text}`.trim() : said.text,
      entities: mention ? [{ type: 'mention', offset: 0, length: mention.length }] : undefined,
    };
  }

  send(params: SendParams, file?: FakeFile) {
    const room = this.#writableRoom(params.chat_id);
    const { message_thread_id: topicId, reply_parameters: reply } = params;
    if (topicId === GENERAL_TOPIC_ID) throw badRequest('message thread not found');
    if (reply && !reply.allow_sending_without_reply && !room.messageIds.has(Number(reply.message_id))) {
      throw badRequest('message to be replied not found');
    }
    const post = {
      room,
      topicId,
      file,
      content: file ? { text: '', buttons: [] } : contentOf(params),
      messageId: addMessage(room),
    };
    this.#posts.push(post);
    return messageOf(post);
  }

  edit(params: EditParams) {
    const room = this.#writableRoom(params.chat_id);
    const post = this.#posts.find((each) => each.room === room && each.messageId === Number(params.message_id));
    if (!post) throw badRequest('message to edit not found');
    const content = contentOf(params);
    if (JSON.stringify(content) === JSON.stringify(post.content)) {
      throw badRequest('message is not modified: specified new message content and reply markup are exactly the same');
    }
    (post.earlier ??= []).push(post.content.text);
    post.content = content;
    return messageOf(post);
  }

  act({ chat_id, action }: Record<string, unknown>): true {
    const room = this.#writableRoom(chat_id);
    if (!CHAT_ACTION.test(String(action))) throw badRequest('wrong parameter action in request');
    if (action === 'typing') room.timesTyping++;
    return true;
  }

  timesTyping(thread: number): number {
    return [...this.#rooms.values()].reduce((sum, room) => sum + (room.thread === thread ? room.timesTyping : 0), 0);
  }

  versions(thread: number): string[][] {
    return this.#posts
      .filter(({ room }) => room.thread === thread)
      .map(({ earlier = [], content }) => [...earlier, content.text]);
  }

  shownFiles(thread: number): FakeFile[] {
    return this.#posts.flatMap(({ room, file }) => (room.thread === thread && file) || []);
  }

  shown(thread: number): Shown[] {
    return this.#posts
      .filter(({ room }) => room.thread === thread)
      .map((post) => ({ id: idOf(post), ...post.content }));
  }

  /** A message of the bot's, as a press of its button carries it. */
  pressed({ id }: Shown) {
    const post = this.#posts.find((each) => idOf(each) === id);
    if (!post) throw new Error(`The bot sent no message ${id}`);
    return messageOf(post);
  }

  deleteMessages(place: Place): void {
    this.#roomAt(place).messageIds.clear();
  }

  upgradeToSupergroup(thread: number): void {
    const id = FIRST_SUPERGROUP_ID - thread;
    this.#roomAt({ thread, group: true }).migratedTo = id;
    this.#open(thread, { id, type: 'supergroup', title: `Group ${thread}` });
  }

  #roomAt({ thread, group }: Place): Room {
    const chat: Chat = group
      ? { id: FIRST_GROUP_ID - thread, type: 'group', title: `Group ${thread}` }
      : { id: FIRST_PRIVATE_CHAT_ID + thread, type: 'private', first_name: `Chat ${thread}` };
    const room = this.#rooms.get(chat.id);
    return this.#rooms.get(room?.migratedTo ?? chat.id) ?? this.#open(thread, chat);
  }

  #open(thread: number, chat: Chat): Room {
    const room = { chat, thread, lastMessageId: 0, messageIds: new Set<number>(), timesTyping: 0 };
    this.#rooms.set(chat.id, room);
    return room;
  }

  #writableRoom(chatId: unknown): Room {
    const room = this.#rooms.get(Number(chatId));
    if (!room) throw badRequest('chat not found');
    if (room.migratedTo) {
      throw badRequest('group chat was upgraded to a supergroup chat', { migrate_to_chat_id: room.migratedTo });
    }
    return room;
  }
}

function addMessage(room: Room): number {
  room.messageIds.add(++room.lastMessageId);
  return room.lastMessageId;
}

function envelope({ chat }: Room, messageId: number, from: User) {
  return { message_id: messageId, from, chat, date: Math.floor(Date.now() / 1000) };
}

function idOf({ room, messageId }: Post): string {
  return `${room.chat.id}:${messageId}`;
}

function messageOf({ room, messageId, topicId, content }: Post) {
  const topic = topicId ? { message_thread_id: topicId, is_topic_message: true } : {};
  return { ...envelope(room, messageId, BOT), ...topic, text: content.text };
}

function contentOf({ text = '', parse_mode, reply_markup }: SendParams | EditParams): Post['content'] {
  if (!text.isWellFormed()) throw badRequest('text must be encoded in UTF-8');
  const visible = (parse_mode === 'HTML' ? visibleText(text) : text).trim();
  if (visible === '') throw badRequest('message text is empty');
  if (visible.length > 4096) throw badRequest('message is too long');

  const rows = (reply_markup as InlineKeyboardMarkup | undefined)?.inline_keyboard ?? [];
  const buttons = rows.flat().map((button) => {
    const value = 'callback_data' in button ? button.callback_data : '';
    if (value === '' || Buffer.byteLength(value) > 64) throw badRequest('BUTTON_DATA_INVALID');
    return { label: button.text, value };
  });
  return { text, buttons };
}
