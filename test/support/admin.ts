import { until } from '@gatehouse/testing';
import { agentOn, type Files } from './bot-folder.js';
import type { Env } from './command.js';
import { Deployment, type Service } from './deployment.js';
import { startScriptedModel } from './scripted-model.js';
import { ProgramThread } from './tool-bot.js';

export const SEALING_KEY = 'a-sealing-key-for-the-tests-0123456789';
export const NO_LIMITS = { callsPerMinute: 1e6, changesPerMinute: 1e6 };

/** One token's view of the admin API. A path that starts with no slash is within its workspace. */
export class AdminClient {
  constructor(
    public service: Service,
    readonly token: string | undefined,
    readonly workspace = 'default',
    readonly userId = '',
  ) {}

  on(service: Service) {
    return new AdminClient(service, this.token, this.workspace, this.userId);
  }

  call(method: string, path: string, body?: unknown) {
    const whole = path.startsWith('/') ? path : `/workspaces/${this.workspace}/${path}`;
    return this.service.call(method, `/console/api${whole}`, body, this.headers);
  }

  get headers(): Record<string, string> {
    return this.token ? { authorization: `Bearer ${this.token}` } : {};
  }

  /** The body of an answer that must be a success. */
  async ok(method: string, path: string, body?: unknown) {
    const answer = await this.call(method, path, body);
    if (answer.status !== 200) throw new Error(`${method} ${path} answered ${answer.status}: ${answer.text}`);
    return answer.body ?? answer.text;
  }

  async list(path: string): Promise<any[]> {
    return (await this.ok('GET', path)).items;
  }

  async invite(role: string, more: object = {}) {
    const { secret } = await this.ok('POST', 'invitations', { role, name: `The ${role}`, ...more });
    const { token, user } = await this.ok('POST', '/invitations/accept', { secret });
    return new AdminClient(this.service, token.secret, this.workspace, user.id);
  }

  async makeWorkspace(id: string, granted: object = { model: true }) {
    const { token, owner } = await this.ok('POST', '/workspaces', { id, granted });
    return new AdminClient(this.service, token.secret, id, owner.id);
  }

  /** An `http` connection, which needs no network. Gives a thread on it. */
  async connectProgram(name = 'app', secret = `secret-of-${this.workspace}-${name}`, settings: object = {}) {
    await this.ok('POST', 'connections', { name, type: 'http', credentials: { secret }, settings });
    const fullName = this.workspace === 'default' ? name : `${this.workspace}~${name}`;
    return new ProgramThread(this.service, fullName, 'ada', secret);
  }

  conversationTitled(title: string) {
    return until(async () => (await this.list('conversations')).find((each) => each.title === title));
  }
}

export async function jsonOf(deployment: Deployment, ...args: string[]) {
  const { code, stdout, output } = await deployment.command(...args, '--json');
  if (code !== 0) throw new Error(output);
  return JSON.parse(stdout);
}

/** A bot, and the default workspace's owner, who is the operator. */
export async function startAdministeredBot(files: Files = {}, env: Env = {}, agent: object = {}) {
  const model = await startScriptedModel();
  const deployment = await Deployment.of(
    { 'agent.json': agentOn(model, { limits: NO_LIMITS, ...agent }), ...files },
    { GATEHOUSE_SEALING_KEYS: SEALING_KEY, ...env },
  );
  const bot = await deployment.up();
  const { secret, userId } = await jsonOf(deployment, 'token', 'create');
  return { model, deployment, bot, owner: new AdminClient(bot, secret, 'default', userId) };
}

export type AdministeredBot = Awaited<ReturnType<typeof startAdministeredBot>>;

/** Every row of every table, as text. */
export async function dumpOf(deployment: Deployment): Promise<string> {
  const tables = await deployment.sql(`SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1`);
  const rows = tables.map(({ tablename }) => deployment.sql(`SELECT t::text FROM ${tablename} t ORDER BY 1`));
  return JSON.stringify(await Promise.all(rows));
}
