import { ChannelFailure } from '@gatehouse/core';
import {
  ChannelHarness,
  failureOf,
  type FakeSignal,
  PlatformHarness,
  startFakeSignal,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import signal from './index.js';

let fake: FakeSignal;
let harness: PlatformHarness;
const texts = () => harness.stored.map((event: any) => event.text);

beforeEach(async () => {
  fake = await startFakeSignal();
  harness = new PlatformHarness(signal, fake);
});
afterEach(() => harness.stop());

describe('the event stream', () => {
  it('is asked for with the number encoded', async () => {
    await harness.listen().healthy();
    expect(fake.streamRequests.map(({ search }) => search)).toEqual(['?account=%2B15550100']);
  });

  it('counts each keep-alive as life, and nothing else while it is idle', async () => {
    const lease = new AbortController();
    let signs = 0;
    const intake = { signal: lease.signal, store: async () => {}, healthy: () => signs++, every: () => () => {} };
    const listening = harness.channel.listen?.(intake);
    for (let count = 1; count <= 12; count++) {
      await until(() => signs === count);
      fake.stream.write(':\n');
    }
    lease.abort();
    await listening;
    expect(fake.streamRequests).toHaveLength(1);
  });

  it('is tried again, with the fix in its error, when the daemon does not know the account', async () => {
    const stranger = new ChannelHarness(signal, { ...fake, env: { SIGNAL_ACCOUNT: '+15550199' } });
    const failure = await failureOf(stranger.listen().ended);
    expect(failure).toMatchObject({ kind: 'retry', message: expect.stringMatching(/400.*runs this account/) });
  });

  it.each(['end', 'destroy'] as const)('fails, so that we back off, when the daemon calls %s', async (close) => {
    const listening = harness.listen();
    await listening.healthy();
    for (const listener of fake.stream.listeners) listener[close]();
    expect((await failureOf(listening.ended)).kind).toBe('retry');
  });

  it('skips what cannot be read, says why, and goes on', async () => {
    harness.listen();
    for (const data of ['{"cut', 'null', '{"envelope":7}']) fake.pushEvent(data);
    fake.sayWith({ thread: 1, text: 'nobody' }, {}, { sourceUuid: null, sourceNumber: null });
    fake.pushEvent({ account: fake.bot.number, exception: { message: 'Untrusted identity' } });
    fake.pushEvent({
      account: '+15550199',
      envelope: { sourceUuid: 'u', timestamp: 1, dataMessage: { message: 'a' } },
    });
    await harness.hear({ thread: 1, text: 'after' });
    expect(harness.logs).toHaveLength(6);
    expect(harness.logs.join()).toMatch(/Untrusted identity[^]*It is for \+15550199/);
    expect(fake.streamRequests).toHaveLength(1);
  });

  it('joins a character that two chunks share', async () => {
    await harness.listen().healthy();
    const envelope = { sourceUuid: 'u', timestamp: 1, dataMessage: { message: '🙂' } };
    const bytes = Buffer.from(`data:${JSON.stringify({ envelope })}\n\n`);
    for (const byte of bytes) fake.stream.write(Buffer.of(byte));
    expect(await until(() => texts()[0])).toBe('🙂');
  });
});

describe('while the store is down', () => {
  it('hangs up, connects again only once it can store, and loses and reorders nothing', async () => {
    const outage = Promise.withResolvers<void>();
    let attempts = 0;
    harness.beforeStore = () => (attempts++, outage.promise);
    const listening = harness.listen();
    fake.say({ thread: 1, text: 'first' });
    await until(() => attempts);
    fake.say({ thread: 1, text: 'read meanwhile' });
    fake.pushEvent('a mark in the log');
    await until(() => harness.logs.length);

    outage.reject(new ChannelFailure('retry', 'The broker is away'));
    expect((await failureOf(listening.ended)).message).toBe('The broker is away');
    await until(() => fake.stream.listeners.size === 0);
    fake.say({ thread: 1, text: 'left at Signal' });
    await failureOf(harness.listen().ended);
    expect(fake.streamRequests).toHaveLength(1);

    harness.beforeStore = undefined;
    await until(() => harness.listen() && harness.stored.length === 3);
    expect(texts()).toEqual(['first', 'read meanwhile', 'left at Signal']);
  });

  it('keeps trying what it had read, even if it is never asked to listen again', async () => {
    let attempts = 0;
    harness.beforeStore = () => {
      if (++attempts < 3) throw new Error('The broker is away');
    };
    fake.say({ thread: 1, text: 'only copy' });
    await failureOf(harness.listen().ended);
    await until(() => harness.stored.length);
    expect(texts()).toEqual(['only copy']);
    expect(fake.streamRequests).toHaveLength(1);
  });
});

describe('a request for approval', () => {
  const place = { thread: 1, group: true, mention: false };
  const request: any = { code: 'K7M', allowedDecisions: ['approve', 'reject'], expiresAt: '2999-01-01T00:00:00Z' };
  let prompt: number;
  let other: number;
  const react = (emoji: string, more: object = {}) =>
    fake.sayWith(
      { ...place, text: '' },
      { reaction: { emoji, targetAuthorUuid: fake.bot.uuid, targetSentTimestamp: prompt, isRemove: false, ...more } },
    );

  beforeEach(async () => {
    const reply = await harness.reply('May I?', place);
    const egress = new ChannelHarness(signal, fake, { state: harness.state }).channel;
    prompt = Number((await egress.send({ ...reply, about: { kind: 'approval', request } })).id);
    other = Number((await egress.send(reply)).id);
  });

  it('says that a thumb decides it', () => {
    expect(harness.shownTexts()).toEqual(['May I?\n👍 approve, 👎 reject', 'May I?']);
  });

  it.each([
    ['👍', 'approve K7M'],
    ['👍🏽', 'approve K7M'],
    ['👎', 'reject K7M'],
  ])('is answered by %s', async (emoji, text) => {
    const sender = { id: fake.senderId(1) };
    expect(await harness.receiveMessage(react(emoji))).toMatchObject({ text, answers: 'K7M', addressed: true, sender });
  });

  it('is not answered by another emoji, a removal, or a thumb on another message', async () => {
    react('❤️');
    react('👍', { isRemove: true });
    react('👍', { targetSentTimestamp: other });
    react('👍', { targetAuthorUuid: fake.senderId(2) });
    expect((await harness.hear({ thread: 1, text: 'after' })).text).toBe('after');
  });

  it('is answered by a quote of it, and not by a quote of another message', async () => {
    const quoting = (id: number) =>
      harness.receiveMessage(fake.sayWith({ ...place, text: 'approve' }, { quote: { id, authorUuid: fake.bot.uuid } }));
    expect(await quoting(prompt)).toMatchObject({ text: 'approve', answers: 'K7M', addressed: true });
    expect(await quoting(other)).not.toHaveProperty('answers');
  });

  it('needs no mention with its code, in its own group alone', async () => {
    expect((await harness.hear({ ...place, text: 'Approve k7m' })).addressed).toBe(true);
    expect((await harness.hear({ ...place, text: 'approve this' })).addressed).toBe(false);
    expect((await harness.hear({ ...place, thread: 2, text: 'approve K7M' })).addressed).toBe(false);
  });
});
