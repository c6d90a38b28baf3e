import type { FakeFile, Said, Shown } from '../fake-platform.js';
import { invalidForm, missingPermissions, Refusal } from './refusal.js';

export const TOKEN = 'OTAwMDAwMDAwMDAwMDAwMDAx.Gfake0.only-the-fake-takes-this-token';
export const BOT = { id: '900000000000000001', username: 'gatehouse', bot: true };
export const APP_ID = '900000000000000002';
export const GUILD_ID = '800000000000000001';
export const BOT_ROLE_ID = '800000000000000002';
export const OPEN_THREADS = 1n << 35n;
export const READ_HISTORY = 1n << 16n;

const TEXT = 0;
const DIRECT = 1;
const THREAD = 11;

export const person = (from = 1) => ({
  id: String(100_000_000_000_000_000n + BigInt(from)),
  username: `user${from}`,
  global_name: `User ${from}`,
});

export interface MessageBody {
  content?: string;
  nonce?: string;
  enforce_nonce?: boolean;
  flags?: number;
  components?: { components: { label: string; custom_id: string }[] }[];
  message_reference?: { message_id: string };
}

export interface Message extends Pick<MessageBody, 'components' | 'flags'> {
  id: string;
  channel_id: string;
  content: string;
  author: { id: string };
  attachments: { id: string; url: string }[];
}

export interface Room {
  id: string;
  type: number;
  /** The small number by which tests name the conversation. */
  thread: number;
  name?: string;
  guild_id?: string;
  parent_id?: string;
  messages: Message[];
}

/** One server and the bot's direct messages, with all that was written in them. */
export class Guild {
  readonly rooms = new Map<string, Room>();
  readonly files = new Map<string, FakeFile>();
  /** Of the bot's role. Until it may open threads, a channel is one conversation. */
  permissions = (1n << 10n) | (1n << 11n) | (1n << 15n) | READ_HISTORY | (1n << 38n);
  overwrites: { id: string; type: number; allow: string; deny: string }[] = [];
  linksLastMs = 86_400_000;
  url = '';
  readonly #nonces = new Map<string, Message>();
  #lastId = 0n;

  nextId(): string {
    const now = BigInt(Date.now() - 1_420_070_400_000) << 22n;
    this.#lastId = (now > this.#lastId ? now : this.#lastId) + 1n;
    return String(this.#lastId);
  }

  roomOf({ thread, group }: Pick<Said, 'thread' | 'group'>): Room {
    const id = String((group ? 700_000_000_000_000_000n : 600_000_000_000_000_000n) + BigInt(thread));
    const room = this.rooms.get(id) ?? {
      id,
      thread,
      messages: [],
      ...(group ? { type: TEXT, guild_id: GUILD_ID } : { type: DIRECT }),
    };
    this.rooms.set(id, room);
    return room;
  }

  room(id: string): Room {
    const room = this.rooms.get(id);
    if (!room) throw new Refusal(404, 10003, 'Unknown Channel');
    return room;
  }

  describe({ id, type, name, guild_id, parent_id, messages }: Room) {
    const permission_overwrites = type === TEXT ? this.overwrites : undefined;
    return { id, type, name, guild_id, parent_id, permission_overwrites, last_message_id: messages.at(-1)?.id ?? null };
  }

  message(roomId: string, id: string): Message {
    const message = this.room(roomId).messages.find((each) => each.id === id);
    if (!message) throw new Refusal(404, 10008, 'Unknown Message');
    return message;
  }

  /** Each reading signs the links anew. */
  read(message: Message): Message {
    const expiry = Math.floor((Date.now() + this.linksLastMs) / 1000).toString(16);
    const attachments = message.attachments.map((file) => ({
      ...file,
      url: `${this.url}/attachments/${file.id}?ex=${expiry}`,
    }));
    return { ...message, attachments };
  }

  write(room: Room, fields: Partial<Message>, files: FakeFile[] = []): Message {
    const attachments = files.map((file) => {
      const id = this.nextId();
      this.files.set(id, file);
      return { id, url: '', filename: file.name, content_type: file.type, size: file.bytes.length };
    });
    const blank = { type: 0, content: '', author: BOT, mentions: [], mention_roles: [], embeds: [] };
    const message = { id: this.nextId(), channel_id: room.id, ...blank, attachments, ...fields };
    room.messages.push(message);
    return message;
  }

  post(room: Room, body: MessageBody, files: FakeFile[]): { message: Message; isNew: boolean } {
    const { content = '', components, flags, nonce, enforce_nonce, message_reference } = checked(body);
    if (!content.trim() && files.length === 0) throw new Refusal(400, 50006, 'Cannot send an empty message');
    if (files.some(({ bytes }) => bytes.length > 10 * 2 ** 20))
      throw new Refusal(413, 40005, 'Request entity too large');
    if (message_reference && !(this.permissions & READ_HISTORY)) {
      throw new Refusal(400, 160002, 'Cannot reply without permission to read message history');
    }
    const first = nonce && enforce_nonce ? this.#nonces.get(nonce) : undefined;
    const message = first ?? this.write(room, { content: content.trim(), components, flags }, files);
    if (nonce) this.#nonces.set(nonce, message);
    return { message, isNew: !first };
  }

  edit(message: Message, body: MessageBody): Message {
    if (message.author.id !== BOT.id) throw new Refusal(403, 50005, 'Cannot edit a message authored by another user');
    const { content = message.content, components = message.components } = checked(body);
    return Object.assign(message, { content: content.trim(), components });
  }

  openThread(roomId: string, messageId: string, name = ''): Room {
    const { type, thread } = this.room(roomId);
    if (type !== TEXT) throw new Refusal(400, 50024, 'Cannot execute action on this channel type');
    if (!(this.permissions & OPEN_THREADS)) throw missingPermissions();
    const { id } = this.message(roomId, messageId);
    if (!name.trim() || name.length > 100) throw invalidForm();
    if (this.rooms.has(id)) throw new Refusal(400, 160004, 'A thread has already been created for this message');
    this.rooms.set(id, { id, type: THREAD, thread, name, guild_id: GUILD_ID, parent_id: roomId, messages: [] });
    return this.room(id);
  }

  /** Newest first, with no server, member or nonce. */
  history(roomId: string, query: URLSearchParams): Message[] {
    const { messages, guild_id } = this.room(roomId);
    const limit = Number(query.get('limit') ?? 50);
    if (limit > 100) throw invalidForm();
    if (guild_id && !(this.permissions & READ_HISTORY)) return [];
    const later = messages.filter(({ id }) => BigInt(id) > BigInt(query.get('after') ?? 0));
    return later
      .slice(0, limit)
      .reverse()
      .map((message) => this.read(message));
  }

  /** In a conversation, and in the threads that were opened in it. */
  botMessages(thread: number): Message[] {
    return [...this.rooms.values()]
      .filter((room) => room.thread === thread)
      .flatMap(({ messages }) => messages.filter(({ author }) => author.id === BOT.id))
      .sort((one, other) => Number(BigInt(one.id) - BigInt(other.id)));
  }
}

export const shownOf = ({ id, channel_id, content, components = [] }: Message): Shown => ({
  id: `${channel_id}:${id}`,
  text: content,
  buttons: components.flatMap((row) => row.components.map(({ label, custom_id }) => ({ label, value: custom_id }))),
});

function checked(body: MessageBody): MessageBody {
  const { content = '', nonce = '', components: rows = [] } = body;
  const buttons = rows.flatMap(({ components }) => components);
  const isValid =
    content.length <= 2000 &&
    nonce.length <= 25 &&
    rows.length <= 5 &&
    rows.every(({ components }) => components.length > 0 && components.length <= 5) &&
    buttons.every(({ label, custom_id }) => label.length <= 80 && /^.{1,100}$/.test(custom_id)) &&
    new Set(buttons.map(({ custom_id }) => custom_id)).size === buttons.length;
  if (!isValid) throw invalidForm();
  return body;
}
