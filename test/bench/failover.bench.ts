import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { startDiallingBot } from '../support/index.js';

const TARGET_MS = { SIGKILL: 7000, SIGTERM: 1000 };
const PROBE_EVERY_MS = 100;
const STEADY_MS = 2000;

// A probe's text is when it was written, and the gap is the longest that one waited to be stored.
const GAPS = `
  SELECT connection, max(extract(epoch FROM stored_at) * 1000 - substring(text FROM '\\d{13}')::bigint)::int AS ms
  FROM messages WHERE text LIKE $1 GROUP BY connection ORDER BY connection`;

it('takes in messages again soon after the holder is killed, and after it leaves', async () => {
  const bot = await startDiallingBot(['orchestrator']);
  const { deployment } = bot;
  const platforms = Object.values(bot.platforms);
  let { holder } = bot;
  const gaps = [];

  for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
    const successor = await deployment.run('connector');
    let [phase, probes] = ['warming', 0];
    const probing = setInterval(() => {
      for (const platform of platforms) platform.say({ thread: 1, text: `${phase} ${Date.now()}` });
      if (phase === signal) probes += platforms.length;
    }, PROBE_EVERY_MS);
    try {
      await sleep(STEADY_MS);
      phase = signal;
      await Promise.all([holder.stop(signal), bot.untilHeldBy(successor)]);
      await sleep(STEADY_MS);
    } finally {
      clearInterval(probing);
    }
    await until(async () => (await deployment.count('messages WHERE text LIKE $1', `%${signal} %`)) === probes);
    for (const gap of await deployment.sql(GAPS, `%${signal} %`)) gaps.push({ signal, ...gap });
    holder = successor;
  }

  for (const { signal, connection, ms } of gaps)
    process.stdout.write(`${signal}  ${connection.padEnd(8)}  ${String(ms).padStart(5)} ms\n`);
  expect(gaps.filter(({ signal, ms }) => ms > TARGET_MS[signal as keyof typeof TARGET_MS])).toEqual([]);
});
