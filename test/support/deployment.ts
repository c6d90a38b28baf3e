import type { ServerName } from '@gatehouse/servers';
import { Bus } from '@gatehouse/bus';
import { until } from '@gatehouse/testing';
import { Redis } from 'ioredis';
import pg from 'pg';
import { botFolder, type Files } from './bot-folder.js';
import { atEnd } from './clean-up.js';
import { Command, type Env, gatehouse } from './command.js';
import { serversIn, silentLog, type TestServers } from './servers.js';

export const SERVICES = ['webhooks', 'connector', 'orchestrator', 'runner', 'egress', 'api'];

const quiet = () => undefined;

/** A process that serves HTTP: `up`, or one service. */
export class Service extends Command {
  url = '';

  async ready(): Promise<this> {
    [, this.url = ''] = await this.prints(/(?:is running at |"url":")(http:\/\/[\d.:]+)/);
    return this;
  }

  get port() {
    return Number(new URL(this.url).port);
  }

  async call(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const sent = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(this.url + path, {
      method,
      body: sent,
      headers: { 'content-type': 'application/json', ...headers },
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('application/json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  get(path: string, headers?: Record<string, string>) {
    return this.call('GET', path, undefined, headers);
  }

  post(path: string, body: unknown, headers?: Record<string, string>) {
    return this.call('POST', path, body, headers);
  }
}

/** A bot's folder and real servers of its own, on which a test starts and kills processes as it likes. */
export class Deployment {
  readonly env: Env;
  private readonly pool: pg.Pool;
  private connectedBus?: Promise<Bus>;

  private constructor(
    readonly folder: string,
    readonly servers: TestServers,
    env: Env,
  ) {
    const { nats, redis, database } = servers.urls;
    this.env = { GATEHOUSE_NATS_URL: nats, GATEHOUSE_REDIS_URL: redis, GATEHOUSE_DATABASE_URL: database, ...env };
    this.pool = new pg.Pool({ connectionString: database, max: 2 }).on('error', quiet);
    atEnd(() => Promise.all([this.pool.end(), this.connectedBus?.then((bus) => bus.close())]));
  }

  static async of(files: Files, env: Env = {}): Promise<Deployment> {
    const folder = botFolder(files);
    return new Deployment(folder, await serversIn(folder), env);
  }

  /** Every service in one process. Several may run at once, as replicas. */
  up(port = 0): Promise<Service> {
    return new Service(['up', this.folder, '--port', port], this.env).ready();
  }

  /** One service. The schema must be there: see `command('migrate')`. */
  run(service: string, port = 0, ...more: string[]): Promise<Service> {
    return new Service(['run', service, this.folder, '--port', port, ...more], this.env).ready();
  }

  /** Runs a command in the bot's folder. */
  command(...args: string[]) {
    return gatehouse(args, { env: this.env, cwd: this.folder });
  }

  async status() {
    return JSON.parse((await this.command('status', '--json')).stdout);
  }

  async sql(text: string, ...values: unknown[]) {
    return (await this.pool.query(text, values)).rows;
  }

  /** @param rows what follows FROM */
  async count(rows: string, ...values: unknown[]): Promise<number> {
    return (await this.sql(`SELECT count(*)::int FROM ${rows}`, ...values))[0].count;
  }

  /** The test's own connection to NATS. */
  bus(): Promise<Bus> {
    return (this.connectedBus ??= Bus.connect(this.servers.urls.nats, silentLog));
  }

  /** Waits until Postgres has all that has been acknowledged. */
  async stored(): Promise<void> {
    const bus = await this.bus();
    await until(async () => (await bus.backlog()) === 0);
  }

  /** Waits until all that has been acknowledged has come to its end. */
  async settled(): Promise<void> {
    await this.stored();
    for (const table of ['turns', 'deliveries']) {
      await until(async () => (await this.count(`${table} WHERE finished_at IS NULL`)) === 0);
    }
  }

  /** Resolves once the server has been killed and started again. */
  crash(server: ServerName): Promise<void> {
    return this.servers.crash(server);
  }

  async wipeRedis() {
    const redis = new Redis(this.servers.urls.redis);
    await redis.flushall();
    redis.disconnect();
  }
}

/** The usual start of a test: a bot in one process. */
export async function startBot(files: Files, env: Env = {}) {
  const deployment = await Deployment.of(files, env);
  return { deployment, bot: await deployment.up() };
}
