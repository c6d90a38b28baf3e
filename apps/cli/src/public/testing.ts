import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { mockFolder, TEST_CONNECTION, TEST_USER } from './mocked-folder.js';

export interface TestReply {
  id: string;
  kind: 'reply' | 'notice' | 'approval' | 'decision';
  /** Markdown. */
  text: string;
}

export interface TestThread {
  /** Gives the next answer, notice or request for approval. Decide a request by saying `approve` or `reject`. */
  say(text: string, options?: { user?: string }): Promise<TestReply>;
  /** Waits for one more, with nothing said. */
  next(): Promise<TestReply>;
}

export interface TestBot {
  /** Where its exposures are served. */
  url: string;
  /** A new conversation. By default the user is `tester`, on the connection `test`. */
  thread(options?: { user?: string; connection?: string }): TestThread;
  /** Stops the bot and its servers, and removes their data. */
  stop(): Promise<void>;
}

export interface TestBotOptions {
  /** Added to the bot's environment. */
  env?: Record<string, string>;
  /** How long to wait for a reply. By default a minute. */
  timeoutMs?: number;
}

// Empty, and so stronger than the bot's .env: a test never runs on the servers of real people by accident.
const OWN_SERVERS = Object.fromEntries(
  ['NATS_URL', 'REDIS_URL', 'DATABASE_URL', 'SEALING_KEYS', 'NATS_REPLICAS'].flatMap((name) => [
    [`GATEHOUSE_${name}`, ''],
    [`GATEHOUSE_${name}_FILE`, ''],
  ]),
);

function threadAt(base: string, user: string, timeoutMs: number, log: () => string): TestThread {
  const threadID = randomUUID();
  let after = '';
  const call = async (path: string, body?: object) => {
    const post = body && { method: 'POST', body: JSON.stringify(body) };
    const response = await fetch(base + path, { ...post, headers: { 'content-type': 'application/json' } });
    if (!response.ok) throw new Error(`The bot answered ${response.status}: ${await response.text()}`);
    return response.json();
  };
  const next = async () => {
    for (const deadline = performance.now() + timeoutMs; performance.now() < deadline; await sleep(25)) {
      const { replies } = (await call(`/replies?threadID=${threadID}${after}`)) as { replies: TestReply[] };
      const reply = replies.find(({ kind }) => kind !== 'decision');
      if (!reply) continue;
      after = `&after=${reply.id}`;
      return reply;
    }
    throw new Error(`No reply came in ${timeoutMs} ms. The bot's log:\n${log()}`);
  };
  return {
    next,
    async say(text, options) {
      await call('/events', { text, threadID, userID: options?.user ?? user });
      return next();
    },
  };
}

/** Runs a bot's folder on empty servers of its own, with the mock channel in place of every platform. */
export async function startTestBot(folder = '.', { env, timeoutMs = 60_000 }: TestBotOptions = {}): Promise<TestBot> {
  const copy = mkdtempSync(join(tmpdir(), 'gatehouse-bot-'));
  const remove = () => rmSync(copy, { recursive: true, force: true });
  try {
    mockFolder(resolve(folder), copy);
  } catch (error) {
    remove();
    throw error;
  }
  // This code runs from dist/bin.
  const command = fileURLToPath(new URL('gatehouse.js', import.meta.url));
  const child = spawn(process.execPath, [command, 'up', copy, '--port', '0'], {
    cwd: folder,
    env: { ...process.env, ...OWN_SERVERS, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const end = () => void child.kill();
  process.once('exit', end);
  const ended = once(child, 'close').finally(() => {
    process.off('exit', end);
    remove();
  });

  let log = '';
  const url = await new Promise<string>((started, failed) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        log = (log + text).slice(-20_000);
        const address = /is running at (\S+)\n/.exec(log)?.[1];
        if (address) started(address);
      });
    }
    ended.then(() => failed(new Error(`The bot did not start:\n${log}`)), failed);
  });
  return {
    url,
    thread: ({ user = TEST_USER, connection = TEST_CONNECTION } = {}) =>
      threadAt(`${url}/gateways/${connection}`, user, timeoutMs, () => log),
    async stop() {
      end();
      await ended;
    },
  };
}
