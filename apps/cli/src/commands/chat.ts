import { randomUUID } from 'node:crypto';
import { userInfo } from 'node:os';
import { createInterface } from 'node:readline';
import { Asker, Unanswered } from '@gatehouse/api';
import { type Bot, loadBot } from '@gatehouse/config';
import { refusalOf } from '@gatehouse/routes';
import { Logger } from '@gatehouse/telemetry';
import { attachTo } from '../hosting/running-bot.js';
import { knownUrls } from '../hosting/server-urls.js';
import { whenToldToStop } from '../hosting/stop-signal.js';
import { startWholeStack } from '../hosting/whole-stack.js';
import { printable } from '../table.js';

// No file in gateways/ can have this name.
const TERMINAL = '@terminal';

/** Joins the running bot, or else runs what a conversation needs for as long as it lasts. */
async function askerFor(bot: Bot, stack: AsyncDisposableStack, log: Logger): Promise<Asker> {
  const { nats, redis, database } = await knownUrls(bot.folder);
  if (nats && redis && database) {
    const { bus, store } = stack.use(await attachTo(bot.folder));
    return new Asker(bot, bus, store);
  }
  const { nest } = await startWholeStack(stack, { bot, log, services: ['orchestrator', 'runner', 'egress', 'api'] });
  return nest.get(Asker);
}

async function converse(bot: Bot, asker: Asker, thread: string, gone: AbortController, log: Logger): Promise<void> {
  const { stdin, stdout } = process;
  const lines = createInterface({
    input: stdin,
    output: stdin.isTTY ? stdout : undefined,
    prompt: '> ',
    signal: gone.signal,
  });
  lines.on('SIGINT', () => gone.abort());
  let isOpen = true;
  lines.on('close', () => (isOpen = false));
  const watcher = {
    delta: (delta: { type: string; text?: string }) =>
      delta.type === 'text' && stdout.write(printable(delta.text ?? '')),
    reset: () => stdout.write('\n[The answer starts again.]\n'),
  };
  if (stdin.isTTY) console.log(`Talking to ${bot.agent.name}. Ctrl-D leaves.`);
  lines.prompt();
  for await (const text of lines) {
    try {
      if (text.trim()) {
        await asker.ask({
          connection: TERMINAL,
          thread,
          userId: userInfo().username,
          text,
          gone: gone.signal,
          watcher,
        });
        stdout.write('\n');
      }
    } catch (error) {
      if (gone.signal.aborted) return;
      const cause = error instanceof Unanswered && error.cause ? ` (Cause: ${error.cause}.)` : '';
      console.error(`\n${refusalOf(error, log).message}${cause}`);
      if (!stdin.isTTY) process.exitCode = 1;
    }
    if (isOpen) lines.prompt();
  }
}

export async function chat(folder: string, { thread = randomUUID() }: { thread?: string }): Promise<void> {
  const bot = await loadBot(folder);
  const log = new Logger({ format: 'text', level: 'warn' });
  const gone = new AbortController();
  void whenToldToStop(log).then(() => gone.abort());
  await using stack = new AsyncDisposableStack();
  await converse(bot, await askerFor(bot, stack, log), thread, gone, log);
}
