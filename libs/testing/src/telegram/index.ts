import { randomUUID } from 'node:crypto';
import type { Delivery, FakeFile, FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { BotApi, type Interceptor, TOKEN } from './bot-api.js';
import { BOT, person } from './chats.js';

export interface FakeTelegram extends FakePlatform {
  bot: typeof BOT;
  press: NonNullable<FakePlatform['press']>;
  shownFiles(thread: number): FakeFile[];
  /** Like `say`, with fields of the Bot API's message added or replaced. */
  sayWith(said: Said, fields: object): Delivery;
  /** Queues any update, well formed or not. Later ids count on from `id`. */
  pushUpdate(content: object, id?: number): Delivery;
  /** The parameters of each call of a method, oldest first. A download is the method `file`. */
  callsOf(method: string): Record<string, unknown>[];
  /** For each of the bot's messages in a chat, every text that it has had, oldest first. */
  versions(thread: number): string[][];
  /** How often the typing sign was shown in a chat. */
  timesTyping(thread: number): number;
  /** The next call of the method has no effect, and is answered by `answer` or never. */
  interceptNext(method: string, answer: Interceptor): void;
  /** Whether a long poll is waiting now. */
  isPolled(): boolean;
  /** As when another program has called `setWebhook` or `deleteWebhook`. */
  setWebhook(active: boolean): void;
  /** Only what `getMe` says. Off unless set. */
  setPrivacyMode(on: boolean): void;
  upgradeToSupergroup(thread: number): void;
  /** Nothing written in the chat so far can be replied to. */
  deleteMessages(chat: Pick<Said, 'thread' | 'group'>): void;
}

export async function startFakeTelegram(): Promise<FakeTelegram> {
  const api = new BotApi();
  const { chats, updates } = api;
  const server = await startFakeServer((call, response) => api.handle(call, response));
  const compose = (said: Said) => {
    const message = chats.compose(said);
    if (!said.file) return message;
    const { text, entities, ...rest } = message;
    return { ...rest, caption: text || undefined, caption_entities: entities, ...api.uploads.add(said.file) };
  };
  const sayWith = (said: Said, fields: object) => updates.push({ message: { ...compose(said), ...fields } });

  return {
    bot: BOT,
    connection: { type: 'telegram', botTokenEnvVar: 'TELEGRAM_BOT_TOKEN', apiBaseUrl: server.url },
    env: { TELEGRAM_BOT_TOKEN: TOKEN },
    senderId: (from) => String(person(from).id),
    say: (said) => sayWith(said, {}),
    sayWith,
    press: ({ from, message, value }) =>
      updates.push({
        callback_query: { id: randomUUID(), from: person(from), message: chats.pressed(message), data: value },
      }),
    pushUpdate: (content, id) => updates.push(content, id),
    shown: (thread) => chats.shown(thread),
    shownFiles: (thread) => chats.shownFiles(thread),
    versions: (thread) => chats.versions(thread),
    timesTyping: (thread) => chats.timesTyping(thread),
    failSends: (...faults) => void api.faults.push(...faults),
    callsOf: (method) => api.calls.filter((call) => call.method === method).map(({ params }) => params),
    interceptNext: (method, answer) => void api.interceptors.set(method, answer),
    isPolled: () => updates.isPolled,
    setWebhook(active) {
      api.hasWebhook = active;
      if (active) updates.endPoll('setWebhook request');
    },
    setPrivacyMode: (on) => void (api.hasPrivacyMode = on),
    upgradeToSupergroup: (thread) => chats.upgradeToSupergroup(thread),
    deleteMessages: (chat) => chats.deleteMessages(chat),
    async close() {
      await server.close();
      updates.abandon();
    },
  };
}
