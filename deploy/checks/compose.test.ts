import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { freePort } from '@gatehouse/servers';
import { beforeAll, expect, it } from '@jest/globals';
import pg from 'pg';
import { botFolder, closedAtEnd, gatehouse, Service, SERVICES, startServer } from '../../test/support/index.js';
import { ask, fromConda, natsServer, redisServer, run, serve } from './support/programs.js';

let services: Record<string, any>;
beforeAll(async () => {
  const config = await run(await fromConda('docker-compose'), ['config', '--format', 'json'], { env: {} });
  ({ services } = JSON.parse(config));
});

it('publishes on loopback only, mounts files that exist, and lets connectors scale', () => {
  const all = (key: string) => Object.values(services).flatMap((service) => service[key] ?? []);

  expect(new Set(all('ports').map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
  expect(all('volumes').filter(({ type, source }) => type === 'bind' && !existsSync(source))).toEqual([]);
  expect([services.connector.ports, services.connector.container_name]).toEqual([undefined, undefined]);
});

it('has a workflow that actionlint accepts', async () => {
  expect(await run(await fromConda('actionlint'), ['.github/workflows/ci.yml'])).toBe('');
});

/** A service's command and environment, with its mounts linked into a folder, and loopback for each address. */
function onThisMachine(name: string, volumes: string, addresses: Record<string, string>) {
  const { entrypoint, command, environment = {}, volumes: mounts } = services[name];
  const root = botFolder();
  for (const { type, source, target } of mounts) {
    const from = type === 'bind' ? source : join(volumes, source);
    for (const folder of [dirname(root + target), ...(type === 'bind' ? [] : [from])])
      mkdirSync(folder, { recursive: true });
    symlinkSync(from, root + target);
  }
  const local = (text: string) =>
    text.startsWith('/')
      ? root + text
      : text.replace(/\b[a-z]+:\d+|^0\.0\.0\.0$|^\d{4}$/, (part) => addresses[part] ?? part);
  return {
    root,
    args: [...(entrypoint ?? []), ...(command ?? [])].map(local),
    env: Object.fromEntries(Object.entries<string>(environment).map(([key, value]) => [key, local(value)])),
  };
}

it('answers a message when its commands and environments run as separate processes', async () => {
  const [natsPort, redisPort, database] = [await freePort(), await freePort(), await startServer('database')];
  const traces = await closedAtEnd(
    createServer((request, response) => request.resume().on('end', () => response.end())),
  );
  await once(traces.listen(0, '127.0.0.1'), 'listening');
  const volumes = botFolder();
  const addresses = {
    'nats:4222': `127.0.0.1:${natsPort}`,
    'redis:6379': `127.0.0.1:${redisPort}`,
    'postgres:5432': new URL(database).host,
    'tempo:4318': `127.0.0.1:${(traces.address() as any).port}`,
    '0.0.0.0': '127.0.0.1',
    3000: '0',
    9464: '0',
  };
  const local = (name: string) => onThisMachine(name, volumes, addresses);

  const makeSecrets = async () => {
    const { args, env } = local('secrets');
    await run(args[0], args.slice(1), { env: { ...env, PATH: process.env.PATH } });
    return readFileSync(local('postgres').env.POSTGRES_PASSWORD_FILE, 'utf8').trim();
  };
  const password = await makeSecrets();
  expect(await makeSecrets()).toBe(password);

  // What the Postgres image does with its variables.
  const admin = new pg.Client(database);
  await admin.connect();
  const user = services.postgres.environment.POSTGRES_USER;
  await admin.query(`ALTER ROLE ${user} PASSWORD '${password}'`);
  await admin.query(`CREATE DATABASE ${user} OWNER ${user}`);
  await admin.end();

  const [nats, natsProgram] = [local('nats'), await natsServer()];
  const file = nats.args.at(-1) as string;
  const config = readFileSync(file, 'utf8');
  rmSync(file);
  // Debian's NATS is too old for sync_interval.
  writeFileSync(file, config.replace(/^(http:|\s*sync_interval:).*/gm, '').replace('"/data"', `"${nats.root}/data"`));
  await serve(natsProgram.file, [...nats.args.slice(1), '-a', '127.0.0.1', '-p', `${natsPort}`], /Server is ready/);
  const redis = await redisServer();
  const redisArgs = [...local('redis').args.slice(1), '--bind', '127.0.0.1', '--port', `${redisPort}`];
  await serve(redis.file, redisArgs, /Ready to accept/, { env: redis.env, cwd: volumes });

  const migrate = local('migrate');
  expect((await gatehouse(migrate.args, { env: migrate.env, cwd: migrate.root })).output).toContain('up to date');
  const names = [...SERVICES, 'connector', 'connector'];
  const running: Service[] = [];
  for (const { args, env } of names.map(local)) running.push(await new Service(args, env).ready());

  expect(await ask(running[names.indexOf('api')].url, 'hello')).toContain('You said: hello');
  for (const service of running) expect((await service.get('/readyz')).status).toBe(200);
  expect(await Promise.all(running.map((service) => service.stop()))).toEqual(names.map(() => 0));
});
