import { type FakeSignal, startFakeSignal, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

let signal: FakeSignal;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  signal = await closedAtEnd(startFakeSignal());
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(await startObedientModel()),
      'gateways/signal.json': openTo(signal, { allowFrom: [1, 2, 3, 4].map((from) => `+1555020${from}`) }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    signal.env,
  ));
});

async function ask(said: { thread: number; group?: boolean; text: string }) {
  signal.say(said);
  const prompt = await until(() => signal.shown(said.thread).find(({ text }) => text.includes('Approval needed')));
  return Number(prompt.id);
}

it('answers a mention in a group once, and no other talk', async () => {
  const group = { thread: 10, group: true };
  signal.say({ ...group, text: 'among us', mention: false });
  signal.say({ ...group, text: 'hi' }).repeat();
  signal.say({ ...group, text: 'bye' });
  expect(await textsUpTo(signal, 10, 'echo: bye')).toEqual(['echo: hi', 'echo: bye']);
});

it('lets the requester alone approve with a thumb, and shows the outcome', async () => {
  const group = { thread: 11, group: true };
  const targetSentTimestamp = await ask({ ...group, text: 'refund 1' });
  const reaction = { emoji: '👍', targetAuthorUuid: signal.bot.uuid, targetSentTimestamp };
  const react = (from: number) => signal.sayWith({ ...group, from, text: '', mention: false }, { reaction });

  react(2);
  await textsUpTo(signal, 11, 'You may not decide that request.');
  expect(runsIn(deployment.folder)).toEqual([]);
  react(1);
  expect((await textsUpTo(signal, 11, 'results: did refund 1'))[0]).toMatch(/approved by Person 1/);
});

it('takes a decision that quotes the request', async () => {
  const id = await ask({ thread: 2, text: 'refund 2' });
  signal.sayWith({ thread: 2, text: 'reject' }, { quote: { id, authorNumber: signal.bot.number, text: 'Approval' } });
  await until(() => /rejected by/.test(textsIn(signal, 2).join()));
  expect(runsIn(deployment.folder)).not.toContain('refund 2');
});

it('reconnects when the daemon drops the stream, and answers what waited', async () => {
  for (const listener of signal.stream.listeners) listener.destroy();
  await until(() => signal.stream.listeners.size === 0);
  signal.say({ thread: 3, text: 'while away' });
  expect(await textsUpTo(signal, 3, 'echo: while away')).toHaveLength(1);
  await bot.prints(/reconnecting/);
});
