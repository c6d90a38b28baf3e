import type { ServerResponse } from 'node:http';
import { parseJson } from '@gatehouse/core';
import type { FakeFile, SendFault } from '../fake-platform.js';
import { type FakeCall, formOf, sendJson } from '../fake-server.js';
import type { Gateway } from './gateway.js';
import { APP_ID, BOT, BOT_ROLE_ID, type Guild, GUILD_ID, type MessageBody, person, TOKEN } from './guild.js';
import type { Callback, Interactions } from './interactions.js';
import { missingPermissions, Refusal } from './refusal.js';

const UNAUTHORIZED = new Refusal(401, 0, '401: Unauthorized');
const FAULTS: Partial<Record<SendFault, Refusal>> = {
  'rate-limit': new Refusal(429, 0, 'You are being rate limited.', { retry_after: 1, global: false }),
  'server-error': new Refusal(500, 0, '500: Internal Server Error'),
  forbidden: missingPermissions(),
  'bad-credentials': UNAUTHORIZED,
};
const SEND = 'POST /channels/:/messages';

type Body = MessageBody & Callback & { name: string; recipient_id: string };

export interface RestCall {
  /** The method and the path, with a colon for each id or token. */
  route: string;
  ids: string[];
  body: Body;
}

/** Discord's REST API, at the wire. */
export class RestApi {
  readonly calls: RestCall[] = [];
  readonly faults: SendFault[] = [];
  /** The next call of a route has no effect, and is answered by this. */
  readonly interceptors = new Map<string, (response: ServerResponse) => void>();
  commands: { name: string; type: number; options?: object[] }[] = [];
  interactionsUrl?: string;
  isInGuild = true;

  constructor(
    private readonly guild: Guild,
    private readonly gateway: Gateway,
    private readonly interactions: Interactions,
  ) {}

  async handle(request: FakeCall, response: ServerResponse): Promise<void> {
    const { method, url, headers } = request;
    if (url.pathname.startsWith('/attachments/')) return this.#serveFile(request, response);
    try {
      const ids: string[] = [];
      const path = url.pathname
        .replace(/^\/api\/v10/, '')
        .replace(/(?<=\/)(?:[\da-f-]{15,}|@original)(?=\/|$)/g, (id) => (ids.push(id), ':'));
      if (!headers['user-agent']?.startsWith('DiscordBot (')) throw new Refusal(403, 40333, 'internal network error');
      if (!/^\/(interactions|webhooks)\//.test(path) && headers.authorization !== `Bot ${TOKEN}`) throw UNAUTHORIZED;

      const form = headers['content-type']?.startsWith('multipart/') ? await formOf(request) : {};
      const body = (parseJson(typeof form.payload_json === 'string' ? form.payload_json : request.body) ?? {}) as Body;
      const files = Object.values(form).filter((field) => typeof field !== 'string');
      const call = { route: `${method} ${path}`, ids, body };
      this.calls.push(call);

      const interceptor = this.interceptors.get(call.route);
      this.interceptors.delete(call.route);
      if (interceptor) return interceptor(response);

      const fault = call.route === SEND ? this.faults.shift() : undefined;
      if (fault && FAULTS[fault]) throw FAULTS[fault];
      const answer = this.#run(call, url.searchParams, files);
      if (fault === 'drop-answer') response.destroy();
      else if (!answer) response.writeHead(204).end();
      else if (fault !== 'hang') sendJson(response, 200, answer);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      sendJson(response, error.status, { message: error.message, code: error.code, ...error.more });
    }
  }

  #serveFile({ url, headers }: FakeCall, response: ServerResponse): void {
    const file = this.guild.files.get(url.pathname.split('/')[2] ?? '');
    const isLive = Number.parseInt(url.searchParams.get('ex') ?? '', 16) * 1000 > Date.now();
    if (!file || !isLive || headers.authorization) response.writeHead(404).end('This content is no longer available.');
    else response.writeHead(200, { 'content-type': file.type }).end(file.bytes);
  }

  #run(
    { route, ids: [first = '', second = '', third = ''], body }: RestCall,
    query: URLSearchParams,
    files: FakeFile[],
  ): unknown {
    const { guild, gateway, interactions } = this;
    switch (route) {
      case 'GET /gateway/bot': {
        const limit = { total: 1000, remaining: gateway.identifiesLeft, reset_after: 3_600_000, max_concurrency: 1 };
        return { url: gateway.url, shards: 1, session_start_limit: limit };
      }
      case 'GET /users/@me':
        return BOT;
      case 'GET /users/@me/guilds':
        return this.isInGuild ? [{ id: GUILD_ID, name: 'Test server', permissions: String(guild.permissions) }] : [];
      case 'POST /users/@me/channels':
        return guild.describe(guild.roomOf({ thread: Number(BigInt(body.recipient_id) - BigInt(person(0).id)) }));
      case 'GET /applications/@me':
        return {
          id: APP_ID,
          flags: gateway.allowsContent ? 1 << 19 : 0,
          interactions_endpoint_url: this.interactionsUrl,
        };
      case 'GET /applications/:/commands':
        return this.commands;
      case 'POST /applications/:/commands':
        this.commands = [...this.commands.filter(({ name }) => name !== body.name), body];
        return body;
      case 'GET /guilds/:/roles':
        return [
          { id: GUILD_ID, permissions: '0' },
          { id: BOT_ROLE_ID, permissions: String(guild.permissions), tags: { bot_id: BOT.id } },
        ];
      case 'GET /guilds/:/members/:':
        return { user: BOT, roles: [BOT_ROLE_ID] };
      case 'GET /channels/:':
        return guild.describe(guild.room(first));
      case 'GET /channels/:/messages':
        return guild.history(first, query);
      case 'GET /channels/:/messages/:':
        return guild.read(guild.message(first, second));
      case SEND: {
        const room = guild.room(first);
        const { message, isNew } = guild.post(room, body, files);
        const answer = { ...guild.read(message), nonce: body.nonce };
        if (isNew) gateway.dispatch('MESSAGE_CREATE', { ...answer, guild_id: room.guild_id });
        return answer;
      }
      case 'PATCH /channels/:/messages/:':
        return guild.edit(guild.message(first, second), body);
      case 'POST /channels/:/messages/:/threads':
        return guild.describe(guild.openThread(first, second, body.name));
      case 'POST /channels/:/typing':
        return void guild.room(first);
      case 'POST /interactions/:/:/callback':
        return interactions.answer(second, body);
      case 'POST /webhooks/:/:':
        return interactions.followUp(second, body, files);
      case 'PATCH /webhooks/:/:/messages/:':
        return interactions.edit(second, third, body);
      default:
        throw new Refusal(404, 0, '404: Not Found');
    }
  }
}
