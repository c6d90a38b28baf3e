import { DEFAULT_NOTICES, envelopeOf, programAddressOf } from '@gatehouse/core';
import { beforeAll, expect, it } from '@jest/globals';
import { type AdministeredBot, MOCK, openTo, ProgramThread, startAdministeredBot } from './support/index.js';

// The fake model reports 10 tokens in and 5 out for each call.
const { overBudget, overQuota } = DEFAULT_NOTICES;
let started: AdministeredBot;

beforeAll(async () => {
  started = await startAdministeredBot({
    'gateways/each.json': openTo(MOCK, { quota: { tokensPerSenderPerDay: 30 } }),
    'gateways/all.json': openTo(MOCK, { quota: { tokensPerDay: 30, sendsPerDay: false } }),
    'gateways/sends.json': openTo(MOCK, { quota: { sendsPerDay: 2 } }),
    'gateways/clock.json': openTo(MOCK, { quota: { messagesPerMinute: 1 } }),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true, quota: { tokensPerDay: 15 } },
  });
});

const person = (connection: string, id: string) => new ProgramThread(started.bot, connection, id);

/** All that they have been sent, once each of these has come to its end. */
async function after(who: ProgramThread, ...texts: string[]) {
  for (const text of texts) {
    await who.say(text);
    await started.deployment.settled();
  }
  return (await who.all()).map(({ text }) => text);
}

it("tells a sender once that their day's tokens are spent, whatever becomes of Redis, and starts anew the next day", async () => {
  const ada = person('each', 'ada');
  await after(ada, 'a', 'b');
  await started.deployment.wipeRedis();
  expect(await after(ada, 'c', 'd')).toEqual(['re a', 're b', overBudget]);
  expect(await after(person('each', 'bob'), 'e')).toEqual(['re e']);

  await started.deployment.sql(`UPDATE daily_tokens SET day = day - 1 WHERE connection = 'each'`);
  expect((await after(ada, 'f')).at(-1)).toBe('re f');
});

it('shows use by connection and by person', async () => {
  const { owner, deployment } = started;
  expect(await owner.ok('GET', 'usage?days=2')).toMatchObject({
    connections: [
      {
        connection: 'each',
        turns: 4,
        inputTokens: 40,
        outputTokens: 20,
        sends: 5,
        quota: { tokensPerDay: 20_000_000 },
      },
    ],
    people: [
      { senderId: 'ada', inputTokens: 30 },
      { senderId: 'bob', inputTokens: 10 },
    ],
  });
  expect((await deployment.command('usage')).stdout).toMatch(/^each:ada +\S+ +1 +10 +5$/m);
});

it("holds all of a connection's senders, or an exposure's callers, to its tokens", async () => {
  for (const id of ['ada', 'bob']) await after(person('all', id), 'a');
  expect(await after(person('all', 'cyd'), 'a')).toEqual([overBudget]);

  const ask = () => started.bot.post('/agent/invoke', { input: 'a' });
  expect([(await ask()).status, await ask()]).toMatchObject([
    200,
    { status: 429, text: expect.stringContaining(overBudget) },
  ]);
});

it("stops answering at the day's sends, and soon sends no notice either", async () => {
  const answers = [];
  for (const text of ['a', 'b', 'c', 'd', '/help']) answers.push(await after(person('sends', text), text));
  expect(answers).toEqual([['re a'], ['re b'], [overBudget], [], []]);
});

it('takes a backlog as no flood, but not any number of messages that claim to be old', async () => {
  const { deployment } = started;
  const ada = person('clock', 'ada');
  const { thread, address: replyTo } = programAddressOf(ada.threadID);
  const backdated = Array.from({ length: 15 }, (_, index) =>
    envelopeOf('clock', {
      kind: 'message',
      platformId: `old-${index}`,
      thread,
      replyTo,
      sender: { id: 'ada', name: 'ada' },
      text: `old ${index}`,
      addressed: true,
      sentAt: Date.now() - (100 - index) * 120_000,
    }),
  );
  await (await deployment.bus()).publish(backdated, 10_000);
  await deployment.settled();
  const texts = await after(ada);
  expect([
    texts.filter((text) => text.startsWith('re old')).length,
    texts.filter((text) => text === overQuota).length,
  ]).toEqual([10, 1]);
});
