import { join } from 'node:path';
import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { botFolder, Deployment, startBot } from '../../test/support/index.js';
import { ECHO_BOT, postgresClient } from './support/programs.js';

const THREADS = ['a', 'b', 'c', 'd', 'e', 'f'];
const SLOW_BOT = {
  ...ECHO_BOT,
  'agent.json': { name: 'echo', gatewaySession: { maxQueueDepth: 0 } },
  'agent.ts': `export default async ({ text }) => {
    if (process.env.HOLD === text) await new Promise(() => undefined);
    return 're ' + text;
  };`,
};

it('restores a dump taken under load, and answers each message in it once and in order', async () => {
  // One thread is sure to have a running turn, and more behind it.
  const { deployment, bot } = await startBot(SLOW_BOT, { HOLD: 'a 3' });
  let isOver = false;
  const load = THREADS.map(async (threadID) => {
    for (let count = 1; !isOver; count++) {
      await bot.post('/gateways/test/events', { threadID, text: `${threadID} ${count}` });
      await until(() => deployment.count('messages WHERE text = $1', `${threadID} ${count}`));
    }
  });
  const before = await until(
    async () => (await deployment.count("messages WHERE text = 'a 10'")) && deployment.count('messages'),
  );
  const dump = join(botFolder(), 'gatehouse.dump');
  await postgresClient('pg_dump', ['--format=custom', '--file', dump, deployment.servers.urls.database]);
  isOver = true;
  await Promise.all(load);
  await bot.stop('SIGKILL');

  const restored = await Deployment.of(SLOW_BOT);
  await postgresClient('pg_restore', [
    '--no-owner',
    '--single-transaction',
    '--dbname',
    restored.servers.urls.database,
    dump,
  ]);
  expect(await restored.count('messages')).toBeGreaterThanOrEqual(before);
  expect(await restored.count('turns WHERE finished_at IS NULL')).toBeGreaterThan(0);
  const again = await restored.up();
  await again.post('/gateways/test/events', { threadID: 'a', text: 'a after' });
  await restored.settled();

  const textsOf = async (table: string) =>
    (await restored.sql(`SELECT text FROM ${table} ORDER BY thread_id, seq`)).map(({ text }) => text);
  expect(await textsOf("deliveries WHERE state = 'sent'")).toEqual(
    (await textsOf('messages')).map((text) => `re ${text}`),
  );
  expect(await textsOf('messages')).toContain('a after');
});
