import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect as connectTcp, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SetupError } from '@gatehouse/core';
import { afterEach, beforeAll, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { Objm } from '@nats-io/obj';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { build } from 'esbuild';
import { Redis } from 'ioredis';
import pg from 'pg';
import { fetchServers, type LocalServers, runningServers, type ServerUrls, startServers } from './index.js';
import { installationsOf } from './installations.js';
import { identify } from './processes.js';
import { redis as redisServer } from './redis.js';

const GIB = 1024 ** 3;
const SAVED = { nats: 'kept', database: [{ text: 'kept' }] };
const log = { debug() {}, info() {}, warn() {}, error() {} };
// Never connected to.
const elsewhere = { nats: 'nats://nats.invalid', redis: 'redis://redis.invalid', database: 'postgres://db.invalid/x' };
const onlyRedis = { ...elsewhere, redis: undefined };
const onlyPostgres = { ...elsewhere, database: undefined };

let scratch: string;
let dataDir: string;
let cleanUps: (() => unknown)[];

beforeAll(() => fetchServers(log));

beforeEach(() => {
  // Mode 0700, so under root every test also shows that Postgres needs no way through the folders above its own.
  scratch = fs.mkdtempSync(join(tmpdir(), 'gatehouse-servers-'));
  dataDir = join(scratch, 'a "bot"', '.gatehouse');
  cleanUps = [];
});

afterEach(async () => {
  jest.restoreAllMocks();
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
});

describe('local servers', () => {
  it('accept their own password and refuse another', async () => {
    const { urls } = await start();
    const wrong = (url: string) => Object.assign(new URL(url), { password: 'wrong' }).href;

    await expectToAnswer(urls);
    await expect(withNats(wrong(urls.nats), (nats) => nats.flush())).rejects.toThrow(/authorization/i);
    await expect(askRedis(wrong(urls.redis), 'ping')).rejects.toThrow(/WRONGPASS/);
    await expect(query(wrong(urls.database), 'select 1')).rejects.toThrow(/password authentication failed/);
  });

  it('listen on 127.0.0.1 alone', async () => {
    const { urls } = await start();

    for (const url of Object.values(urls)) {
      expect(await isListening('127.0.0.1', portOf(url))).toBe(true);
      // A server bound to every address would answer on these as well.
      expect(await isListening('127.0.0.2', portOf(url))).toBe(false);
      expect(await isListening('::1', portOf(url))).toBe(false);
    }
  });

  it("keep passwords out of arguments and logs, and the bot's secrets out of their environment", async () => {
    setEnv({ BOT_TOKEN: 'a-bot-secret' });
    const servers = await start();
    const logs = fs.readdirSync(join(dataDir, 'logs')).map((name) => read('logs', name));
    const visible = [ps('eww', servers), ...logs].join('\n');

    expect(visible).toContain('LC_ALL=C');
    expect(visible).not.toContain('a-bot-secret');
    for (const url of Object.values(servers.urls)) expect(visible).not.toContain(new URL(url).password);
    expect(modeOf(scratch)).toBe(0o700);
    expect(modeOf(dataDir)).toBe(0o700);
    expect(modeOf(join(dataDir, 'postgres/password'))).toBe(0o600);
    expect(read('.gitignore')).toBe('*\n');
  });

  it("lead their own process groups, out of reach of a terminal's Ctrl-C", async () => {
    const servers = await start();

    expect(new Set(ps('-opgid=', servers).split('\n').map(Number))).toEqual(new Set(Object.values(servers.pids())));
  });

  it('keep their data and URLs from one start to the next', async () => {
    const first = await start();
    await saveData(first.urls);
    await first.stop();

    const second = await start();

    expect(second.urls).toEqual(first.urls);
    expect(await savedData(second.urls)).toEqual(SAVED);
  });

  it('move to another port when theirs has been taken', async () => {
    const first = await start(onlyRedis);
    await first.stop();
    await occupy(portOf(first.urls.redis));

    const second = await start(onlyRedis);

    expect(portOf(second.urls.redis)).not.toBe(portOf(first.urls.redis));
    expect(await askRedis(second.urls.redis, 'ping')).toBe('PONG');
  });

  it('try again when their port is taken at the last moment', async () => {
    const [{ bin, env }] = installationsOf(redisServer);
    const go = join(scratch, 'go');
    const script = `until [ -e '${go}' ]; do sleep 0.02; done
      LD_LIBRARY_PATH='${env.LD_LIBRARY_PATH ?? ''}' exec '${bin}/redis-server' "$@"`;
    setEnv({ PATH: folderWithScript('redis-server', script) });
    const starting = start(onlyRedis);
    await until(() => fs.existsSync(join(dataDir, 'redis/state.json')));
    await occupy(JSON.parse(read('redis/state.json')).port);
    fs.writeFileSync(go, '');

    const { urls } = await starting;

    expect(read('logs/redis.log.1')).toContain('already in use');
    expect(await askRedis(urls.redis, 'ping')).toBe('PONG');
  });

  it('keep the logs of the last two starts', async () => {
    for (let round = 0; round < 3; round++) await (await start(onlyRedis)).stop();

    expect(fs.readdirSync(join(dataDir, 'logs'))).toEqual(['redis.log', 'redis.log.1']);
    expect(read('logs/redis.log').match(/Ready to accept/g)).toHaveLength(1);
  });

  it('come back at the same URLs when they are killed', async () => {
    const servers = await start();
    await saveData(servers.urls);

    await killAndAwaitRestart(servers);

    expect(await savedData(servers.urls)).toEqual(SAVED);
  });

  it('are neither looked for nor started when their URLs are given', async () => {
    setEnv({ PATH: '', GATEHOUSE_CACHE_DIR: join(scratch, 'cache') });

    const servers = await start(elsewhere);

    expect(servers.urls).toEqual(elsewhere);
    expect(servers.pids()).toEqual({});
    expect(await runningServers(dataDir)).toBeUndefined();
  });
});

describe('the owner of a folder', () => {
  it('shows its URLs until it stops', async () => {
    expect(await runningServers(dataDir)).toBeUndefined();
    const servers = await start(onlyRedis);
    expect(await runningServers(dataDir)).toEqual({ redis: servers.urls.redis });
    await servers.stop();
    expect(await runningServers(dataDir)).toBeUndefined();
  });

  it('shuts out a second owner, and is not disturbed by it', async () => {
    const { owner, urls } = await startInAnotherProcess();

    expect(await setupErrorOf(start())).toMatch(`process ${owner.pid}`);

    expect(await runningServers(dataDir)).toEqual(urls);
    await expectToAnswer(urls);
  });

  it('has no hold on a copy of the folder', async () => {
    const original = await start(onlyPostgres);
    await query(original.urls.database, 'create table notes as select 1 as id');
    const copy = join(scratch, 'copy');
    fs.cpSync(dataDir, copy, { recursive: true });
    dataDir = copy;

    const { urls } = await start(onlyPostgres);
    await query(urls.database, 'delete from notes');

    expect(await query(original.urls.database, 'select id from notes')).toEqual([{ id: 1 }]);
  });
});

describe('after the owner is killed', () => {
  it('the next one adopts the servers, and stops them', async () => {
    const { owner, urls, pids } = await startInAnotherProcess();
    await kill(owner);
    expect(await runningServers(dataDir)).toBeUndefined();

    const servers = await start();

    expect(servers.pids()).toEqual(pids);
    expect(servers.urls).toEqual(urls);
    await expectToAnswer(urls);
    await servers.stop();
    expect(Object.values(pids).filter(identify)).toEqual([]);
  });

  it('an adopted server that dies is started again', async () => {
    const { owner, urls } = await startInAnotherProcess();
    await saveData(urls);
    await kill(owner);

    await killAndAwaitRestart(await start());

    expect(await savedData(urls)).toEqual(SAVED);
  });

  it('a process that has come by the pid of a dead server is left alone', async () => {
    const { owner, urls, pids } = await startInAnotherProcess();
    await saveData(urls);
    await kill(owner);
    for (const pid of Object.values(pids)) process.kill(pid, 'SIGKILL');
    await until(() => !Object.values(pids).some(identify));
    const bystander = spawn('sleep', ['600'], { cwd: '/', uid: fs.statSync(join(dataDir, 'postgres/data')).uid });
    cleanUps.push(() => kill(bystander));
    for (const file of ['postgres/state.json', 'postgres/data/postmaster.pid']) {
      fs.writeFileSync(join(dataDir, file), read(file).replace(String(pids.database), String(bystander.pid)));
    }

    const servers = await start();
    expect(await savedData(servers.urls)).toEqual(SAVED);
    await servers.stop();

    expect(identify(bystander.pid!)).toBeDefined();
  });

  it('a half-made Postgres folder is not taken for a whole one', async () => {
    const owner = await spawnOwner();
    await until(() => fs.globSync('postgres/*/PG_VERSION', { cwd: dataDir }).length > 0);
    await kill(owner);

    const { urls } = await start();

    await saveData(urls);
    expect(await savedData(urls)).toEqual(SAVED);
  });
});

describe('a start that fails', () => {
  it('says what to install or set when a program is missing', async () => {
    setEnv({ PATH: '', GATEHOUSE_CACHE_DIR: join(scratch, 'cache') });

    expect(await setupErrorOf(start(onlyRedis))).toMatch(/install redis.*GATEHOUSE_REDIS_URL/i);
  });

  it('shows why a fetch failed, and leaves nothing in the cache', async () => {
    setEnv({
      PATH: folderWithScript('apt-get', 'echo "E: no network" >&2; exit 100'),
      GATEHOUSE_CACHE_DIR: join(scratch, 'cache'),
    });

    expect(await setupErrorOf(start(onlyRedis))).toMatch(/GATEHOUSE_REDIS_URL.*E: no network/s);

    expect(fs.readdirSync(join(scratch, 'cache'))).toEqual([]);
  });

  it("shows the end of the server's log, and stops the other servers", async () => {
    const first = await start();
    await first.stop();
    fs.appendFileSync(join(dataDir, 'postgres/data/postgresql.conf'), 'no_such_setting = 1\n');

    expect(await setupErrorOf(start())).toMatch(/Postgres did not start.*no_such_setting/s);

    expect(await isListening('127.0.0.1', portOf(first.urls.nats))).toBe(false);
    expect(await isListening('127.0.0.1', portOf(first.urls.redis))).toBe(false);
    await expect(start(onlyRedis)).resolves.toBeDefined();
  });

  it('names the version of Postgres that the data needs', async () => {
    await (await start(onlyPostgres)).stop();
    fs.writeFileSync(join(dataDir, 'postgres/data/PG_VERSION'), '99\n');

    expect(await setupErrorOf(start(onlyPostgres))).toMatch('Install Postgres 99');
  });
});

async function start(given?: Partial<ServerUrls>): Promise<LocalServers> {
  const servers = await startServers({ dataDir, given, log });
  cleanUps.push(() => servers.stop());
  return servers;
}

async function spawnOwner(): Promise<ChildProcess> {
  const script = join(scratch, 'owner.mjs');
  const contents = `
    import { startServers } from './index.ts';
    const log = { debug() {}, info() {}, warn() {}, error() {} };
    const { urls, pids } = await startServers({ dataDir: process.argv[2], log });
    console.log(JSON.stringify({ urls, pids: pids() }));`;
  await build({
    stdin: { contents, resolveDir: import.meta.dirname },
    bundle: true,
    format: 'esm',
    platform: 'node',
    outfile: script,
  });
  const owner = spawn(process.execPath, [script, dataDir], { stdio: ['ignore', 'pipe', 'inherit'] });
  cleanUps.push(async () => {
    await kill(owner);
    await (await startServers({ dataDir, log })).stop();
  });
  return owner;
}

async function startInAnotherProcess() {
  const owner = await spawnOwner();
  const [line] = await once(createInterface(owner.stdout!), 'line');
  return { owner, ...(JSON.parse(line) as { urls: ServerUrls; pids: Record<string, number> }) };
}

async function kill(child: ChildProcess): Promise<void> {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

async function killAndAwaitRestart(servers: LocalServers): Promise<void> {
  const killed = Object.values(servers.pids());
  for (const pid of killed) process.kill(pid, 'SIGKILL');
  await until(() => Object.values(servers.pids()).filter((pid) => !killed.includes(pid)).length === killed.length);
}

async function saveData(urls: ServerUrls): Promise<void> {
  await query(urls.database, "create table notes as select 'kept' as text");
  await withNats(urls.nats, async (nats) => {
    await (await jetstreamManager(nats)).streams.add({ name: 'notes', subjects: ['notes'], max_bytes: GIB });
    await new Objm(nats).create('files', { max_bytes: GIB });
    await jetstream(nats).publish('notes', 'kept');
  });
}

async function savedData(urls: ServerUrls) {
  await expectToAnswer(urls);
  const message = await withNats(urls.nats, async (nats) =>
    (await jetstreamManager(nats)).streams.getMessage('notes', { seq: 1 }),
  );
  return { nats: message?.string(), database: await query(urls.database, 'select text from notes') };
}

async function expectToAnswer(urls: ServerUrls): Promise<void> {
  expect(await withNats(urls.nats, async (nats) => nats.info?.jetstream)).toBe(true);
  expect(await askRedis(urls.redis, 'ping')).toBe('PONG');
  expect(await query(urls.database, 'select 1 as one')).toEqual([{ one: 1 }]);
}

async function setupErrorOf(starting: Promise<unknown>): Promise<string> {
  await expect(starting).rejects.toBeInstanceOf(SetupError);
  return starting.then(String, messageOf);
}

async function withNats<T>(url: string, use: (nats: NatsConnection) => Promise<T>): Promise<T> {
  const { host, username, password } = new URL(url);
  const nats = await connect({ servers: host, user: username, pass: password });
  return use(nats).finally(() => nats.close());
}

async function askRedis(url: string, command: string): Promise<unknown> {
  const redis = new Redis(url, { retryStrategy: null });
  try {
    await once(redis, 'ready');
    return await redis.call(command);
  } finally {
    redis.on('error', () => undefined).disconnect();
  }
}

async function query(connectionString: string, sql: string): Promise<unknown[]> {
  const pool = new pg.Pool({ connectionString });
  return (await pool.query(sql).finally(() => pool.end())).rows;
}

async function isListening(host: string, port: number): Promise<boolean> {
  const socket = connectTcp(port, host);
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(10_000) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}

async function occupy(port: number): Promise<void> {
  const stranger = createServer().listen(port, '127.0.0.1');
  cleanUps.push(() => stranger.close());
  await once(stranger, 'listening');
}

function folderWithScript(name: string, script: string): string {
  const folder = fs.mkdtempSync(join(scratch, 'bin-'));
  fs.writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

async function until(condition: () => boolean): Promise<void> {
  const deadline = AbortSignal.timeout(100_000);
  while (!condition()) await sleep(5, undefined, { signal: deadline });
}

function setEnv(variables: Record<string, string>): void {
  jest.replaceProperty(process, 'env', { ...process.env, ...variables });
}

function ps(format: string, servers: LocalServers): string {
  return execFileSync('ps', [format, '-p', Object.values(servers.pids()).join(',')], { encoding: 'utf8' }).trim();
}

function read(...path: string[]): string {
  return fs.readFileSync(join(dataDir, ...path), 'utf8');
}

function modeOf(path: string): number {
  return fs.statSync(path).mode & 0o777;
}

function portOf(url: string): number {
  return Number(new URL(url).port);
}
