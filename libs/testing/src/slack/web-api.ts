import type { ServerResponse } from 'node:http';
import { parseJson } from '@gatehouse/core';
import type { SendFault } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { Apps } from './apps.js';
import type { Content } from './content.js';
import { Files } from './files.js';
import { type Params, Refusal } from './refusal.js';
import { SocketMode } from './socket-mode.js';
import { APP, BOT, TEAM, Workspace } from './workspace.js';

export const BOT_TOKEN = 'xoxb-fake-bot-token';
export const APP_TOKEN = `xapp-1-${APP}-1-fake`;

/** An error code, or what to wait for before the call goes on as usual. */
export type Interception = string | Promise<unknown>;

const SCOPES = `app_mentions:read assistant:write channels:history channels:read chat:write commands files:read
  files:write groups:history groups:read im:history users:read users:read.email`.split(/\s+/);
const NEEDS: [method: RegExp, scope: string][] = [
  [/^(chat|agents)\./, 'chat:write'],
  [/^(users|bots)\./, 'users:read'],
  [/^files\..*External$/, 'files:write'],
  [/^files\.info$/, 'files:read'],
];
const FAULTS: Partial<Record<SendFault, Refusal>> = {
  'rate-limit': new Refusal('ratelimited', {}, 429),
  'server-error': new Refusal('internal_error', {}, 500),
  forbidden: new Refusal('not_in_channel'),
  'bad-credentials': new Refusal('token_revoked'),
};
const USES_OF_A_RESPONSE_URL = 5;

/** The Web API's methods, at the wire. */
export class WebApi {
  readonly workspace = new Workspace();
  readonly files = new Files(this.workspace);
  readonly sockets = new SocketMode();
  readonly apps = new Apps();
  readonly scopes = new Set(SCOPES);
  readonly users = new Map<string, object>();
  readonly calls: { method: string; params: Params }[] = [];
  readonly faults: SendFault[] = [];
  readonly interceptions = new Map<string, Interception>();
  readonly responseUrls = new Map<string, { user: string; uses: number }>();
  readonly privateAnswers: (Content & { user?: string })[] = [];

  async handle(call: FakeCall, response: ServerResponse): Promise<void> {
    const [, area, name = ''] = call.url.pathname.split('/');
    const token = call.headers.authorization?.replace('Bearer ', '');
    try {
      if (area === 'upload') this.files.receive(name, call.bytes, response);
      else if (area === 'commands') this.respond(name, call.body, response);
      else if (area === 'api') await this.answer(name, token, call, response);
      else this.files.serve(name, token === BOT_TOKEN && this.scopes.has('files:read'), response);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const headers = error.status === 429 ? { 'retry-after': '1' } : undefined;
      sendJson(response, error.status, { ok: false, error: error.message, ...error.more }, headers);
    }
  }

  private async answer(method: string, token: string | undefined, call: FakeCall, response: ServerResponse) {
    const params = Object.fromEntries(new URLSearchParams(call.body));
    this.calls.push({ method, params });
    this.authorise(method, token);

    const interception = this.interceptions.get(method);
    this.interceptions.delete(method);
    if (typeof interception === 'string')
      throw new Refusal(interception, {}, interception === 'ratelimited' ? 429 : 200);
    await interception;

    const fault = /^(chat\.postMessage|files\.completeUploadExternal)$/.test(method) ? this.faults.shift() : undefined;
    if (fault && FAULTS[fault]) throw FAULTS[fault];
    const result = { ok: true, ...this.run(method, params, call.url.origin) };
    if (fault === 'drop-answer') response.destroy();
    else if (fault !== 'hang') sendJson(response, 200, result, { 'x-oauth-scopes': [...this.scopes].join() });
  }

  private authorise(method: string, token: string | undefined): void {
    if (method === 'tooling.tokens.rotate') return;
    if (!token) throw new Refusal('not_authed');
    const tokens = [APP_TOKEN, this.apps.accessToken, BOT_TOKEN];
    if (!tokens.includes(token)) throw new Refusal('invalid_auth');
    const expected = tokens[method === 'apps.connections.open' ? 0 : method.startsWith('apps.manifest.') ? 1 : 2];
    if (token !== expected) throw new Refusal('not_allowed_token_type');
    const [, needed] = NEEDS.find(([methods]) => methods.test(method)) ?? [];
    if (needed && !this.scopes.has(needed)) throw new Refusal('missing_scope', { needed });
  }

  private run(method: string, params: Params, origin: string): object {
    const { workspace, files, apps } = this;
    const methods: Record<string, () => object> = {
      'auth.test': () => ({ team: 'Example', team_id: TEAM, user: BOT.name, user_id: BOT.user, bot_id: BOT.id }),
      'bots.info': () => ({ bot: { id: BOT.id, app_id: APP } }),
      'users.info': () => ({ user: this.userOf(params.user ?? '') }),
      'apps.connections.open': () => ({ url: this.sockets.newUrl() }),
      'chat.postMessage': () => workspace.post(params),
      'chat.update': () => workspace.update(params),
      'chat.postEphemeral': () => this.tell(params.user, params),
      'chat.startStream': () => workspace.startStream(params),
      'chat.appendStream': () => workspace.appendStream(params),
      'chat.stopStream': () => workspace.appendStream(params, true),
      'conversations.info': () => ({
        channel: { id: params.channel, name: `room-${Number(params.channel?.slice(1))}` },
      }),
      'conversations.history': () => workspace.history(params),
      'conversations.replies': () => workspace.history(params),
      'files.info': () => files.info(params, origin),
      'files.getUploadURLExternal': () => files.getUploadUrl(params, origin),
      'files.completeUploadExternal': () => files.complete(params),
      'tooling.tokens.rotate': () => apps.rotate(params),
      'apps.manifest.validate': () => apps.validate(params) && {},
      'apps.manifest.create': () => apps.create(params),
      'apps.manifest.export': () => apps.export(params),
      'apps.manifest.update': () => apps.update(params),
    };
    if (!workspace.withheld.has('typing')) methods['agents.sessions.setStatus'] = () => workspace.setStatus(params);
    const result = methods[method]?.();
    if (!result) throw new Refusal('unknown_method');
    return result;
  }

  private userOf(id: string): object {
    const number = Number(id.slice(1));
    if (!number) throw new Refusal('user_not_found');
    const email = this.scopes.has('users:read.email') ? `person${number}@example.com` : undefined;
    const profile = { display_name: '', email };
    return {
      id,
      team_id: TEAM,
      real_name: `Person ${number}`,
      is_email_confirmed: true,
      profile,
      ...this.users.get(id),
    };
  }

  private respond(id: string, body: string, response: ServerResponse): void {
    const url = this.responseUrls.get(id);
    if (!url || ++url.uses > USES_OF_A_RESPONSE_URL) throw new Refusal(url ? 'used_url' : 'expired_url', {}, 404);
    const { response_type, text, blocks } = parseJson(body) as { response_type?: string; text?: string; blocks?: [] };
    this.tell(response_type === 'in_channel' ? undefined : url.user, { text, blocks: JSON.stringify(blocks) });
    response.writeHead(200).end('ok');
  }

  private tell(user: string | undefined, params: Params) {
    this.privateAnswers.push({ user, ...this.workspace.contentIn(params) });
    return { message_ts: this.workspace.nextTs() };
  }
}
