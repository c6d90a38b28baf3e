import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, openTo, ProgramThread, runsIn, startBot, startObedientModel, toolFile } from './support/index.js';

const chatEntry = openTo({ connection: { type: 'mock' } }, { allowFrom: ['ada'] });
const gated = { more: 'approval: true' };

it('keeps requests and votes through SIGKILL and a wiped Redis, and voids those and the grants of a tool that changed', async () => {
  const model = await startObedientModel();
  const approvals = {
    payout: { approvers: ['chat:ada', 'chat:bob', 'chat:cyd'], quorum: 2 },
    changing: { decisions: ['approve', 'approve_session'] },
  };
  const { deployment, bot } = await startBot({
    'agent.json': agentOn(model, { approvals }),
    'gateways/chat.json': chatEntry,
    ...toolFile('refund', gated),
    ...toolFile('payout', gated),
    ...toolFile('changing', gated),
  });
  const [single, twoOfThree, changed] = [1, 2, 3].map(() => new ProgramThread(bot, 'chat')) as [
    ProgramThread,
    ProgramThread,
    ProgramThread,
  ];
  const [refund, payout, stale] = [
    await single.ask('refund 1'),
    await twoOfThree.ask('payout 2'),
    await changed.ask('changing 3'),
  ];
  await twoOfThree.decide(payout, 'approve', { decidedBy: 'bob' });

  const trusting = new ProgramThread(bot, 'chat');
  await trusting.decide(await trusting.ask('changing 4'), 'approve_session');
  await trusting.nth('reply');
  expect(await deployment.count('grants')).toBe(1);

  await bot.stop('SIGKILL');
  await deployment.wipeRedis();
  appendFileSync(join(deployment.folder, 'tools/changing.ts'), '\n// It does something else now.');
  await deployment.up(bot.port);

  expect((await single.decide(refund, 'approve')).status).toBe(200);
  expect((await twoOfThree.decide(payout, 'approve', { decidedBy: 'bob' })).status).toBe(409);
  expect((await twoOfThree.decide(payout, 'approve', { decidedBy: 'cyd' })).body.status).toBe('resolved');
  expect((await single.nth('reply')).text).toBe('results: did refund 1');
  expect((await twoOfThree.nth('reply')).text).toBe('results: did payout 2');
  expect((await changed.nth('reply')).text).toMatch(/has changed since/);
  expect((await changed.decide(stale, 'approve')).status).toBe(409);
  expect(runsIn(deployment.folder).sort()).toEqual(['changing 4', 'payout 2', 'refund 1']);
  expect((await trusting.ask('changing 5')).status).toBe('pending');
  await until(async () => (await deployment.count('grants')) === 0);
});

it('holds no worker and no timer for each of 10,000 open requests', async () => {
  const OPEN = 10_000;
  const { deployment, bot } = await startBot({
    'agent.json': { name: 'tester', limits: { concurrentTurns: 50 } },
    // Timers are counted as they are made and destroyed, since the process lists none that is unreferenced.
    'agent.ts': `
      import { createHook } from 'node:async_hooks';
      const timers = new Set();
      createHook({ init: (id, type) => type === 'Timeout' && timers.add(id), destroy: (id) => timers.delete(id) }).enable();
      export default ({ text, messages }) =>
        text === 'timers' ? String(timers.size) : messages.at(-1).role === 'tool' ? messages.at(-1).text : { tool: 'refund', input: { amount: 1 } };`,
    'gateways/chat.json': chatEntry,
    ...toolFile('refund', gated),
  });
  const first = new ProgramThread(bot, 'chat');
  const request = await first.ask('refund');
  let left = OPEN - 1;
  const sendSome = async () => {
    while (left-- > 0) await new ProgramThread(bot, 'chat').say('refund');
  };
  await Promise.all(Array.from({ length: 50 }, sendSome));
  const countOf = async (where: string) => Number((await deployment.sql(`SELECT count(*) FROM ${where}`))[0].count);
  await until(async () => (await countOf(`deliveries WHERE state = 'sent'`)) === OPEN, 200_000);

  const other = new ProgramThread(bot, 'chat');
  await other.say('timers');
  expect(Number((await other.nth('reply')).text)).toBeLessThan(OPEN / 20);
  expect((await deployment.status()).backlog.turns).toEqual({ queued: 0, running: 0, waiting: OPEN });
  expect(await countOf('(SELECT DISTINCT code FROM approvals WHERE outcome IS NULL) codes')).toBe(OPEN);
  await first.decide(request, 'approve');
  expect((await first.nth('reply')).text).toBe('did refund 1');
}, 300_000);
