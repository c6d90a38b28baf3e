import { relative } from 'node:path';
import { type Bot, loadBot } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { type Address, requireFreePort } from '../hosting/port.js';
import { logDirOf } from '../hosting/server-urls.js';
import { SERVICES } from '../hosting/service-names.js';
import { whenToldToStop } from '../hosting/stop-signal.js';
import { startWholeStack } from '../hosting/whole-stack.js';
import { commandLine, shellWord } from '../shell.js';

function welcome(bot: Bot, url: string, pairing?: string): string {
  const folder = shellWord(relative('.', bot.folder) || '.');
  const ways = [commandLine(`chat ${folder}`)];
  for (const { exposes, path, public: isPublic } of bot.exposures.values()) {
    const key = isPublic ? '' : ` -H 'X-API-Key: <key>'`;
    if (exposes === 'agent') ways.push(`curl ${url}${path}/invoke${key} -d '{"input": "hello"}'`);
  }
  const about = bot.agent.description ? `${bot.agent.description}\n` : '';
  const lines = ways.map((way) => `  ${way}\n`).join('');
  return `\n${bot.agent.name} is running at ${url}\n${about}\nTalk to it from another terminal:\n${lines}${pairing ? `\n${pairing}\n` : ''}\nCtrl-C stops it.\n`;
}

export async function up(folder: string, address: Address): Promise<void> {
  const bot = await loadBot(folder);
  const log = new Logger({ format: 'text' });
  const stop = whenToldToStop(log);
  await requireFreePort(address);
  log.keepIn(logDirOf(bot.folder));

  await using stack = new AsyncDisposableStack();
  const { nest } = await startWholeStack(stack, { bot, log, services: SERVICES, address });
  log.info({}, 'Ready');
  const pairing = await (await import('../terminal/pairing.js')).firstPairing(nest);
  const links = await (await import('../terminal/sign-in-links.js')).signInLines(nest);
  console.log(`${welcome(bot, await nest.getUrl(), pairing)}\n${links}\n`);
  const stopping = new AbortController();
  const { approveInTerminal, asksInTerminal } = await import('../terminal/approver.js');
  if (asksInTerminal(bot)) void approveInTerminal(nest, stopping.signal);
  await stop;
  stopping.abort();
  log.info({}, 'Stopping, once the work in hand is done');
}
