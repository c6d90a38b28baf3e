import { buffer } from 'node:stream/consumers';
import type { InboundMessage } from '@gatehouse/core';
import { ChannelHarness, type FakeTwilio, PlatformHarness, samplePng, startFakeTwilio } from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import twilio from './index.js';

const { signal } = new AbortController();
const minutesAgo = (minutes: number) => new Date(Date.now() - minutes * 60_000);

let fake: FakeTwilio;
let harness: PlatformHarness;
const miss = (text: string, minutes: number, more: object = {}) =>
  fake.say({ thread: 1, text, at: minutesAgo(minutes), ...more });

async function catchUp({ channel }: ChannelHarness = harness, since = minutesAgo(10)) {
  const stored: InboundMessage[] = [];
  await channel.catchUp?.run(since, { signal, store: async (events: any[]) => void stored.push(...events) });
  return stored;
}
const caughtTexts = async (...given: Parameters<typeof catchUp>) => (await catchUp(...given)).map(({ text }) => text);

beforeEach(async () => {
  fake = await startFakeTwilio();
  harness = new PlatformHarness(twilio, fake);
});
afterEach(() => harness.stop());

it('finds every page of what was missed, oldest first, and reads no further back', async () => {
  const since = new Date('2030-01-01T12:00:00.900Z');
  for (let count = 0; count < 500; count++) fake.say({ thread: 1, text: 'old', at: new Date('2030-01-01T11:59:59Z') });
  const texts = Array.from({ length: 250 }, (_, index) => `missed ${index}`);
  for (const text of texts) fake.say({ thread: 1, text, at: since });
  expect(await caughtTexts(harness, since)).toEqual(texts);
  expect(fake.api.calls.map(({ url }) => url.searchParams.get('DateSent>'))).toEqual(Array(3).fill('2030-01-01'));
});

it('gives a message the ids that the webhook gave it', async () => {
  const { platformId, thread, sender, replyTo } = await harness.hear({ thread: 1, text: 'hi' });
  expect(await catchUp()).toMatchObject([{ platformId, thread, sender, replyTo, sentAt: expect.any(Number) }]);
});

it("hears all the numbers of our Messaging Service, and neither other numbers' messages nor our own", async () => {
  miss('ours', 3);
  miss('pooled', 2, { fields: { To: '+15550198', MessagingServiceSid: 'MG1' } });
  miss('not ours', 1, { fields: { To: '+15550199' } });
  const pooled = new ChannelHarness(twilio, {
    ...fake,
    connection: { ...fake.connection, messagingServiceSid: 'MG1' },
  });
  await pooled.channel.send(pooled.part({ number: fake.senderId(1) }, 'an answer'));
  expect(await caughtTexts()).toEqual(['ours']);
  expect(await caughtTexts(pooled)).toEqual(['ours', 'pooled']);
});

it('finds the media of an MMS', async () => {
  const file = samplePng();
  miss('', 1, { file });
  const attachment = (await catchUp())[0]?.attachments?.[0] ?? {};
  expect(attachment.type).toBe('image/png');
  expect(await buffer((await harness.channel.download?.(attachment, signal)) as any)).toEqual(file.bytes);
});

it('obeys a STOP that was missed, for what came before it too', async () => {
  miss('a question', 3);
  miss('stop', 2);
  miss('someone else', 1, { thread: 2 });
  expect(await caughtTexts()).toEqual(['someone else']);
  expect(await harness.receive(fake.say({ thread: 1, text: 'hello?' }))).toEqual([]);
});

it('never passes on what was written while opted out, however often it is found', async () => {
  await harness.receive(miss('STOP', 0));
  await harness.receive(miss('while out', 0));
  miss('also while out', 0);
  miss('START', 0);
  miss('back', 0);
  expect([await caughtTexts(), await caughtTexts()]).toEqual([['back'], ['back']]);
});

it.each([
  ['STOP', 'START', 1],
  ['START', 'STOP', 0],
])('does not let a missed %s undo a later %s', async (earlier, later, turns) => {
  miss(earlier, 5);
  await harness.receive(miss(later, 0));
  await catchUp();
  expect(await harness.receive(fake.say({ thread: 1, text: 'hello?' }))).toHaveLength(turns);
});
