import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { AdminClient, botFolder, type Service, startAdministeredBot } from './support/index.js';

const WORKSPACES = 1000;

// On a signal it watches its process for two seconds, which covers each sweep. A query is a write to a socket.
const PROBE = `
  import { createHook } from 'node:async_hooks';
  import { Socket } from 'node:net';
  const timers = new Set();
  let started = 0, writes = 0, rounds = 0;
  createHook({ init: (id, type) => type === 'Timeout' && timers.add(id) && started++, destroy: (id) => timers.delete(id) }).enable();
  const { write } = Socket.prototype;
  Socket.prototype.write = function (...args) { return writes++, write.apply(this, args); };
  process.on('SIGUSR2', () => {
    started = writes = 0;
    setTimeout(() => {
      const sockets = process.getActiveResourcesInfo().filter((type) => type === 'TCPSocketWrap').length;
      console.log('probe', ++rounds, JSON.stringify({ sockets, timers: timers.size, started, writes }));
    }, 2000);
  });`;

async function costOf(bot: Service, round: number): Promise<Record<string, number>> {
  bot.child.kill('SIGUSR2');
  return JSON.parse((await bot.prints(new RegExp(`probe ${round} (.*)\\n`)))[1]!);
}

it('spends no socket, timer or query on each of 1,000 workspaces with no connection', async () => {
  const probe = join(botFolder({ 'probe.mjs': PROBE }), 'probe.mjs');
  const { deployment, bot, owner } = await startAdministeredBot({}, { NODE_OPTIONS: `--import ${probe}` });
  const before = await costOf(bot, 1);
  await deployment.sql(`
    WITH made AS (INSERT INTO workspaces (id) SELECT 'w' || n FROM generate_series(1, ${WORKSPACES}) n RETURNING id),
    owners AS (INSERT INTO users (workspace_id, name, role) SELECT id, 'Owner', 'owner' FROM made RETURNING *)
    INSERT INTO tokens (workspace_id, user_id, kind, name, hash)
    SELECT workspace_id, id, 'api', 'first', encode(sha256(('gth_' || workspace_id)::bytea), 'hex') FROM owners`);
  await owner.makeWorkspace('last');
  // Each has been used, and so is in memory.
  const ids = Array.from({ length: WORKSPACES }, (_, index) => `w${index + 1}`).values();
  await Promise.all(
    [1, 2, 3, 4].map(async () => {
      for (const id of ids) await new AdminClient(bot, `gth_${id}`).ok('GET', '/me');
    }),
  );

  const after = await costOf(bot, 2);
  expect(before.writes).toBeGreaterThan(0);
  expect(Object.entries(after).filter(([cost, count]) => count - before[cost]! > WORKSPACES / 5)).toEqual([]);
});
