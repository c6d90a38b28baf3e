import { setTimeout as sleep } from 'node:timers/promises';
import { ChannelHarness, type FakeGitHub, startFakeGitHub } from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it, jest } from '@jest/globals';
import github from './index.js';

let fake: FakeGitHub;
let harness: ChannelHarness;
beforeEach(async () => {
  fake = await startFakeGitHub();
  fake.repository.isPrivate = false;
  fake.repository.permissions.set(Number(fake.senderId(1)), 'write').set(Number(fake.senderId(2)), 'admin');
  harness = new ChannelHarness(github, fake, { wantsVouching: (claim) => claim === 'collaborators' });
});
afterEach(async () => {
  jest.restoreAllMocks();
  await fake.close();
});

const vouched = async (from: number) =>
  (await harness.receiveMessage(fake.say({ thread: 1, from, text: 'hello' }))).sender.vouched;

it('vouches for those who may push, and not for the public, who may read', async () => {
  expect([await vouched(1), await vouched(2), await vouched(3)]).toEqual([
    ['collaborators'],
    ['collaborators'],
    undefined,
  ]);
});

it('asks once a minute about each person', async () => {
  await Promise.all([vouched(1), vouched(1)]);
  fake.repository.permissions.clear();
  expect(await vouched(1)).toEqual(['collaborators']);
  expect(fake.calls).toHaveLength(1);

  const now = performance.now.bind(performance);
  jest.spyOn(performance, 'now').mockImplementation(() => now() + 61_000);
  await sleep(5);
  expect(await vouched(1)).toBeUndefined();
});

it.each([
  { status: 500 },
  { status: 401 },
  { status: 403, body: { message: 'Must have push access to view collaborator permission.' } },
  { status: 200, body: 'not an answer' },
])('does not vouch, and says why, when GitHub answers %j', async (answer) => {
  fake.answerNext(answer);
  expect(await vouched(1)).toBeUndefined();
  expect(harness.logs).toEqual([expect.stringContaining('do not count as one')]);
});

it('asks again after an outage', async () => {
  fake.answerNext({ status: 503 });
  expect([await vouched(1), await vouched(1)]).toEqual([undefined, ['collaborators']]);
});

it('does not vouch when the login is now that of another account', async () => {
  fake.answerNext({ status: 200, body: { permission: 'admin', user: { id: 5 } } });
  expect(await vouched(1)).toBeUndefined();
});

it('does not take an account that is called "collaborators" for one', async () => {
  const author = { id: 77, login: 'Collaborators', type: 'User' } as const;
  const { sender } = await harness.receiveMessage(fake.say({ thread: 1, text: 'hello', author }));
  expect(sender).toEqual({ id: '77', name: 'Collaborators', aliases: [] });
});

it('takes a public repository, and a chat that is only named, as public', async () => {
  const { channel } = harness;
  const isPublic = async () =>
    channel.isPublic!((await harness.receiveMessage(fake.say({ thread: 1, text: 'hi' }))).replyTo);
  expect(await isPublic()).toBe(true);
  fake.repository.isPrivate = true;
  expect(await isPublic()).toBe(false);
  expect(channel.isPublic!(channel.addressOf!('acme/widgets#1').address)).toBe(true);
});
