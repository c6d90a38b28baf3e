import { type ChannelContext, ChannelFailure, type Webhook } from '@gatehouse/core';
import { ChannelHarness, failureOf, type FakeTwilio, PlatformHarness, startFakeTwilio } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import twilio from './index.js';

let fake: FakeTwilio;
let harness: PlatformHarness;
const configured = (settings: object, context: Partial<ChannelContext> = {}, env: object = {}) =>
  new ChannelHarness(
    twilio,
    { connection: { ...fake.connection, ...settings }, env: { ...fake.env, ...env } },
    context,
  );
const say = (text: string, more: object = {}) => harness.receive(fake.say({ thread: 1, text, ...more }));

beforeEach(async () => {
  fake = await startFakeTwilio();
  harness = new PlatformHarness(twilio, fake);
});
afterEach(() => harness.stop());

describe('the signature', () => {
  const BOT = 'https://bot.example/webhooks/twilio';

  it.each([
    ['https://gw.example/hook#rc=5&rp=all', 'https://gw.example/hook', true],
    ['https://gw.example:443/hook', 'https://gw.example/hook', true],
    ['https://gw.example/hook', 'https://gw.example:443/hook', true],
    ['https://gw.example:8443/hook/?a=1', 'https://gw.example/hook/?a=1', true],
    ['https://gw.example/hook', 'https://gw.example/other', false],
    ['https://gw.example/hook', `${BOT}/sms`, false],
    [undefined, `${BOT}/sms`, true],
    [undefined, BOT, true],
    [undefined, 'http://127.0.0.1/webhooks/twilio', false],
  ])('with publicUrl %s, made for %s, holds: %s', (publicUrl, signedUrl, holds) => {
    const { channel } = configured({ publicUrl }, { webhookUrl: `${BOT}/sms` });
    expect(channel.webhook?.verify(fake.say({ thread: 1, text: 'hi', signedUrl }).request)).toBe(holds);
  });

  it('takes names by code unit, with empty, padded and repeated values, as the SDK does', () => {
    const { request } = fake.form({ a: '1', B: ' + é ', Empty: '', ToZip: 'z', To: 't', Many: ['b', 'A', 'b'] });
    expect(harness.channel.webhook?.verify(request)).toBe(true);
  });

  it('by HMAC-SHA256 needs the shared key', () => {
    const keyed = configured({ signingSecretEnvVar: 'KEY' }, {}, { KEY: 'shared' }).channel.webhook as Webhook;
    const signedWith = (sharedKey?: string) => fake.say({ thread: 1, text: 'hi', sharedKey }).request;
    expect(keyed.verify(signedWith('shared'))).toBe(true);
    expect(keyed.verify(signedWith(fake.env.TWILIO_AUTH_TOKEN))).toBe(false);
    expect(harness.channel.webhook?.verify(signedWith('shared'))).toBe(false);
  });

  it('when wrong, is explained once', () => {
    const { request } = fake.say({ thread: 1, text: 'hi', signedUrl: 'https://gw.example/hook' });
    expect([1, 2].map(() => harness.channel.webhook?.verify(request))).toEqual([false, false]);
    expect(harness.logs).toEqual([expect.stringContaining('publicUrl')]);
  });
});

describe('a form', () => {
  it('gets empty TwiML, even when it is about a voice call', async () => {
    const { request } = fake.form({ AccountSid: fake.env.TWILIO_ACCOUNT_SID as string, CallSid: 'CA1' });
    expect(await harness.channel.webhook?.parse(request)).toEqual({
      events: [],
      answer: { status: 200, headers: { 'content-type': 'text/xml' }, body: '<Response></Response>' },
    });
  });

  it.each([{ AccountSid: 'AC2' }, { To: '+15550199' }, { From: '+15550100' }])('is ignored with %j', async (fields) => {
    expect(await say('hi', { fields })).toEqual([]);
  });

  it("to another number of our Messaging Service stays in the person's thread", async () => {
    const { thread } = await harness.hear({ thread: 1, text: 'hi' });
    const pooled = fake.say({ thread: 1, text: 'hi', fields: { To: '+15550199', MessagingServiceSid: 'MG1' } });
    expect(await configured({ messagingServiceSid: 'MG1' }).receive(pooled)).toMatchObject([{ thread }]);
  });
});

describe('an opt-out', () => {
  it.each(['STOP', 'stop', ' Revoke\n', 'stopall', 'unsubscribe', 'cancel', 'end', 'quit', 'optout'])(
    'by %j stops turns and sends until START',
    async (word) => {
      const reply = await harness.reply('an answer');
      expect([await say(word), await say('hello?')]).toEqual([[], []]);
      expect(await harness.state.list('opt-out:', 9)).toEqual([[`opt-out:${fake.senderId(1)}`, expect.anything()]]);
      expect((await failureOf(harness.channel.send(reply))).kind).toBe('rejected');
      expect(fake.api.calls).toEqual([]);
      expect(await say('someone else', { thread: 2 })).toHaveLength(1);

      expect(await say('Start')).toEqual([]);
      await harness.channel.send(await harness.reply('welcome back'));
      expect(harness.shownTexts()).toEqual(['welcome back']);
    },
  );

  it('is kept with no expiry', async () => {
    const options: Record<string, unknown> = {};
    const state = {
      ...harness.state,
      set: async (key: string, _: unknown, given: unknown) => void (options[key] = given),
    };
    await configured({}, { state }).receive(fake.say({ thread: 1, text: 'STOP' }));
    expect(options).toHaveProperty([`opt-out:${fake.senderId(1)}`], undefined);
  });

  it('is not lifted by an old START that is posted again', async () => {
    const start = fake.say({ thread: 1, text: 'START' });
    await harness.receive(start);
    await say('STOP');
    await harness.receive(start);
    expect(await say('hello?')).toEqual([]);
  });

  it('follows the words of Advanced Opt-Out', async () => {
    expect([await say('Arrêt', { fields: { OptOutType: 'STOP' } }), await say('hello?')]).toEqual([[], []]);
  });

  it('comes of no other carrier word, and of no sentence', async () => {
    for (const word of ['HELP', 'info', 'start']) expect(await say(word)).toEqual([]);
    for (const text of ['Yes', '/stop', 'stop the job', 'cancel K7M'])
      expect(await say(text)).toMatchObject([{ text }]);
  });

  it('that cannot be looked up fails the webhook', async () => {
    const state = { ...harness.state, get: () => Promise.reject(new ChannelFailure('retry', 'Postgres is away')) };
    const receiving = configured({}, { state }).receive(fake.say({ thread: 1, text: 'hi' }));
    expect((await failureOf(receiving)).kind).toBe('retry');
  });
});

describe('a status callback', () => {
  const sending = async () => {
    const bot = configured({ publicUrl: 'https://gw.example/hook#rc=5&rp=all' });
    const reply = await harness.reply('an answer');
    return { bot, reply, sid: (await bot.channel.send(reply)).id };
  };

  it('is a bounce for a failure alone, with the reason', async () => {
    const { bot, reply, sid } = await sending();
    expect(fake.sentForms()[0]?.StatusCallback).toBe(`https://gw.example/hook?key=${reply.key}`);
    for (const status of ['queued', 'sent', 'delivered'])
      expect(await bot.receive(fake.report(sid, status))).toEqual([]);
    expect(await bot.receive(fake.report(sid, 'undelivered', 30_007))).toMatchObject([
      {
        kind: 'bounce',
        platformId: `${sid}:undelivered`,
        key: reply.key,
        thread: (await harness.hear({ thread: 1, text: 'hi' })).thread,
        reason: expect.stringMatching(/30007.*filtered/),
      },
    ]);
  });

  it('is refused under another key', async () => {
    const { bot, sid } = await sending();
    const { request } = fake.report(sid, 'failed');
    expect(bot.channel.webhook?.verify({ ...request, url: `${request.url}0` })).toBe(false);
  });
});
