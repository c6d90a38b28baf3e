import { execFile, type ExecFileOptions, spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { unpacked } from '@gatehouse/servers';
import { until } from '@gatehouse/testing';
import { atEnd, ROOT } from '../../../test/support/index.js';

export const TOOLS = `${ROOT}.local/deploy-tools`;

/** Runs a program to its end and gives what it printed. A failure throws with all of its output. */
export async function run(
  file: string,
  args: string[],
  { input = '', ...options }: ExecFileOptions & { input?: string } = {},
) {
  const running = promisify(execFile)(file, args, { cwd: ROOT, maxBuffer: Infinity, ...options, encoding: 'utf8' });
  running.child.stdin?.on('error', () => undefined).end(input);
  try {
    return (await running).stdout;
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error });
  }
}

/** Starts a program that runs until the test ends, and waits for it to print `ready`. */
export async function serve(file: string, args: string[], ready: RegExp, options: SpawnOptions = {}) {
  const child = spawn(file, args, options);
  const closed = once(child, 'close');
  const stop = (signal: NodeJS.Signals) => (child.kill(signal), closed);
  atEnd(async () => {
    const last = setTimeout(() => child.kill('SIGKILL'), 30_000);
    await stop('SIGTERM');
    clearTimeout(last);
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text));
  const match = await until(() => {
    if (child.exitCode !== null) throw new Error(`${file} ended:\n${output}`);
    return ready.exec(output);
  }, 180_000);
  return { match, stop, output: () => output };
}

/** A program of a conda-forge package, fetched once. */
export async function fromConda(name: string, program = name): Promise<string> {
  const prefix = join(TOOLS, name);
  const file = join(prefix, 'bin', program);
  if (!existsSync(file)) await run('micromamba', ['create', '-qy', '-p', prefix, '-c', 'conda-forge', name]);
  return file;
}

async function fromDebian(title: string, packages: string[], path: string) {
  const { root, env } = await unpacked({ title, debianPackages: async () => packages });
  return { file: join(root, path), env };
}

export const natsServer = () => fromDebian('NATS', ['nats-server'], 'usr/sbin/nats-server');
export const redisServer = () => fromDebian('Redis', ['redis-server', 'redis-tools'], 'usr/bin/redis-server');
export const pgBouncer = () => fromDebian('PgBouncer', ['pgbouncer'], 'usr/sbin/pgbouncer');

export async function postgresClient(program: string, args: string[]): Promise<string> {
  const { root, env } = await unpacked({
    title: 'pg-client',
    debianPackages: async (dependenciesOf) =>
      (await dependenciesOf('postgresql-client')).filter((name) => /^postgresql-client-\d+$/.test(name)),
  });
  const [version] = readdirSync(join(root, 'usr/lib/postgresql'));
  return run(join(root, 'usr/lib/postgresql', version, 'bin', program), args, { env });
}

/** The answer of the agent that is exposed at `/agent`. */
export async function ask(url: string, input: string): Promise<string> {
  const body = JSON.stringify({ input });
  return (await fetch(`${url}/agent/invoke`, { method: 'POST', body, signal: AbortSignal.timeout(90_000) })).text();
}

export const ECHO_BOT = {
  'agent.json': { name: 'echo' },
  'agent.ts': 'export default ({ text }) => `You said: ${text.slice(0, 40)}`;',
  'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
  'gateways/test.json': { type: 'mock', allowFrom: ['*'], quota: false },
};
