import { execFileSync } from 'node:child_process';
import { sampleZip, startFakeSignal, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, closedAtEnd, openTo, startBot, startObedientModel, textsUpTo } from './support/index.js';

const FILES = 20;
const SIZE = 20_000_000;

it('stores twenty 20 MB attachments at once, and grows by less than 150 MB', async () => {
  const signal = await closedAtEnd(startFakeSignal());
  const files = { 'agent.json': agentOn(await startObedientModel()), 'gateways/signal.json': openTo(signal) };
  const { deployment, bot } = await startBot(files, signal.env);
  const megabytes = () => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(bot.child.pid)])) / 1024;
  signal.say({ thread: 0, text: 'warm up' });
  await textsUpTo(signal, 0, 'echo: warm up');

  const before = megabytes();
  let peak = before;
  const file = sampleZip(SIZE);
  const threads = Array.from({ length: FILES }, (_, index) => index + 1);
  for (const thread of threads) signal.say({ thread, text: 'keep this', file });
  await until(() => {
    peak = Math.max(peak, megabytes());
    return threads.every((thread) => signal.shown(thread).length > 0);
  }, 110_000);
  await deployment.settled();

  expect(await deployment.count(`turns WHERE transcript::text ~ '"size": ?${SIZE}'`)).toBe(FILES);
  expect(peak - before).toBeLessThan(150);
});
