import type { ServerResponse } from 'node:http';
import { isObject } from '@gatehouse/core';
import type { SendFault } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { BOT, Chats, type SendParams } from './chats.js';
import { Refusal } from './refusal.js';
import { UpdateQueue } from './updates.js';
import { paramsOf, uploadIn, Uploads } from './uploads.js';

export const TOKEN = `${BOT.id}:AAE-fake-telegram-token_0123456789ab`;

export interface BotApiCall {
  method: string;
  params: Record<string, unknown>;
}

export type Interceptor = (response: ServerResponse) => void;

const UNAUTHORIZED = new Refusal(401, 'Unauthorized');
const WEBHOOK_ACTIVE = new Refusal(
  409,
  "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first",
);
const FAULTS: Partial<Record<SendFault, Refusal>> = {
  'rate-limit': new Refusal(429, 'Too Many Requests: retry after 1', { retry_after: 1 }),
  'server-error': new Refusal(500, 'Internal Server Error'),
  forbidden: new Refusal(403, 'Forbidden: bot was blocked by the user'),
  'bad-credentials': UNAUTHORIZED,
};

/** The Bot API's methods, at the wire. */
export class BotApi {
  readonly chats = new Chats();
  readonly updates = new UpdateQueue();
  readonly uploads = new Uploads();
  readonly calls: BotApiCall[] = [];
  readonly faults: SendFault[] = [];
  readonly interceptors = new Map<string, Interceptor>();
  hasWebhook = false;
  hasPrivacyMode = false;

  async handle(request: FakeCall, response: ServerResponse): Promise<void> {
    const { url } = request;
    const [, filePath] = url.pathname.split(`/file/bot${TOKEN}/`);
    try {
      const [, token, method = filePath ? 'file' : ''] = /^\/bot([^/]+)\/(\w+)$/.exec(url.pathname) ?? [];
      if (token && token !== TOKEN) throw UNAUTHORIZED;
      const params = await paramsOf(request);
      const call = { method, params: isObject(params) ? params : {} };
      this.calls.push(call);

      const interceptor = this.interceptors.get(method);
      this.interceptors.delete(method);
      if (interceptor) return interceptor(response);
      if (filePath) return this.uploads.serve(filePath, response);

      const fault = /^send(Message|Photo|Document)$/.test(method) ? this.faults.shift() : undefined;
      if (fault && FAULTS[fault]) throw FAULTS[fault];
      const result = await this.#run(call, response);
      if (fault === 'drop-answer') response.destroy();
      else if (fault !== 'hang') sendJson(response, 200, { ok: true, result });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sendJson(response, error.code, error.body);
    }
  }

  #run({ method, params }: BotApiCall, response: ServerResponse): unknown {
    switch (method) {
      case 'getMe':
        return { ...BOT, can_join_groups: true, can_read_all_group_messages: !this.hasPrivacyMode };
      case 'getWebhookInfo':
        return { url: this.hasWebhook ? 'https://old.example.com/secret-path' : '', pending_update_count: 0 };
      case 'getUpdates': {
        if (this.hasWebhook) throw WEBHOOK_ACTIVE;
        const connection = new AbortController();
        response.once('close', () => connection.abort());
        return this.updates.poll(params, connection.signal);
      }
      case 'sendMessage':
        return this.chats.send(params as SendParams);
      case 'sendPhoto':
      case 'sendDocument':
        return this.chats.send(params as SendParams, uploadIn(params));
      case 'getFile':
        return this.uploads.getFile(params);
      case 'editMessageText':
        return this.chats.edit(params);
      case 'sendChatAction':
        return this.chats.act(params);
      case 'answerCallbackQuery':
        return true;
      default:
        throw new Refusal(404, 'Not Found');
    }
  }
}
