import { buffer } from 'node:stream/consumers';
import {
  ChannelHarness,
  failureOf,
  type FakeTwilio,
  PlatformHarness,
  samplePng,
  startFakeServer,
  startFakeTwilio,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import twilio from './index.js';

const PUBLIC = { publicUrl: 'https://gw.example/hook' };

let fake: FakeTwilio;
let harness: PlatformHarness;
const configured = (settings: object, env: object = {}) =>
  new ChannelHarness(twilio, { connection: { ...fake.connection, ...settings }, env: { ...fake.env, ...env } });

beforeEach(async () => {
  fake = await startFakeTwilio();
  harness = new PlatformHarness(twilio, fake);
});
afterEach(() => harness.stop());

describe('a send', () => {
  it('names the Messaging Service if there is one, and else the number', async () => {
    const reply = await harness.reply('1 + 1');
    await configured({}, { TWILIO_FROM: '+1 (555) 0100' }).channel.send(reply);
    await configured({ messagingServiceSid: 'MG1' }).channel.send(reply);
    expect(fake.sentForms()).toEqual([
      { To: fake.senderId(1), Body: '1 + 1', From: fake.number },
      { To: fake.senderId(1), Body: '1 + 1', MessagingServiceSid: 'MG1' },
    ]);
  });

  it('uses an API key where one is named', async () => {
    const { sid, secret } = fake.apiKey;
    const { channel } = configured({ apiKeySidEnvVar: 'SID', apiKeySecretEnvVar: 'KEY' }, { SID: sid, KEY: secret });
    await channel.send(await harness.reply('hi'));
    expect(fake.api.calls[0]?.headers.authorization).toBe(`Basic ${btoa(`${sid}:${secret}`)}`);
  });

  it('numbers its parts within the limit', async () => {
    const parts = harness.parts({ number: fake.senderId(1) }, 'x'.repeat(3000));
    for (const [index, part] of parts.entries()) {
      await harness.channel.send({ ...part, part: { index: index + 98, count: 99 } });
    }
    expect(harness.shownTexts()).toEqual([`(98/99) ${'x'.repeat(1592)}`, `(99/99) ${'x'.repeat(1408)}`]);
  });

  it('of a request for approval is valid no longer than the request, nor than Twilio allows', async () => {
    const reply = await harness.reply('May I?');
    for (const seconds of [900, 100_000, -5]) {
      const request: any = { expiresAt: new Date(Date.now() + seconds * 1000).toISOString() };
      await harness.channel.send({ ...reply, about: { kind: 'approval', request } });
    }
    const [usual = 0, ...limits] = fake.sentForms().map(({ ValidityPeriod }) => Number(ValidityPeriod));
    expect([usual > 700 && usual <= 900, ...limits]).toEqual([true, 36_000, 1]);
  });

  it('that Twilio refuses for an opt-out records it', async () => {
    const reply = await harness.reply('hi');
    fake.api.faults.push([400, 21_610, 'Attempt to send to unsubscribed recipient']);
    expect((await failureOf(harness.channel.send(reply))).kind).toBe('rejected');
    expect(await harness.receive(fake.say({ thread: 1, text: 'hello?' }))).toEqual([]);
  });

  it('goes without its callback when Twilio refuses that URL', async () => {
    fake.api.faults.push([400, 21_609, 'The StatusCallback URL is not a valid URL']);
    await configured(PUBLIC).channel.send(await harness.reply('hi'));
    expect(fake.sentForms()).toEqual([expect.not.objectContaining({ StatusCallback: expect.anything() })]);
  });

  it("from a number that is not the account's waits for the operator", async () => {
    const { channel } = configured({}, { TWILIO_FROM: '+15550199' });
    expect((await failureOf(channel.send(await harness.reply('hi')))).kind).toBe('credentials');
  });
});

describe('findSent', () => {
  it("finds a numbered part behind a trial account's preface, for one key alone", async () => {
    const since = new Date();
    const reply = { ...(await harness.reply('an answer')), part: { index: 2, count: 3 } };
    fake.failSends('drop-answer');
    await failureOf(harness.channel.send(reply));
    const sent = fake.api.messages.at(-1) as { sid: string; body: string };
    sent.body = `Sent from your Twilio trial account - ${sent.body}`;
    expect(await harness.channel.findSent?.(reply, since)).toEqual({ id: sent.sid });
    expect(await harness.channel.findSent?.({ ...reply, key: 'other' }, since)).toBeUndefined();
  });

  it('finds a message whose text Twilio changed, by its callback', async () => {
    const bot = configured(PUBLIC);
    const reply = await harness.reply('https://example.com/long');
    fake.failSends('drop-answer');
    await failureOf(bot.channel.send(reply));
    const { sid } = Object.assign(fake.api.messages.at(-1) as { sid: string }, { body: 'https://short.example/1' });
    await bot.receive(fake.report(sid, 'sent'));
    expect(await bot.channel.findSent?.(reply, new Date(0))).toEqual({ id: sid });
  });

  it('does not take an older message with the same text', async () => {
    const reply = await harness.reply('OK');
    await configured({}).channel.send(reply);
    expect(await harness.channel.findSent?.(reply, new Date(Date.now() + 60_000))).toBeUndefined();
  });
});

describe('media', () => {
  it('is fetched with no credentials from any host but the API', async () => {
    const file = samplePng();
    const host = await startFakeServer(
      ({ headers }, response) => void response.end(headers.authorization ?? file.bytes),
    );
    const body = await harness.channel.download?.({ ref: `${host.url}/a` }, new AbortController().signal);
    const bytes = await buffer(body as AsyncIterable<Uint8Array>).finally(() => host.close());
    expect(bytes).toEqual(file.bytes);
  });

  it.each([
    ['image/png', 5_000_000, 'https://a.b/1', true],
    ['image/png', 5_000_001, 'https://a.b/1', false],
    ['image/png', 1, undefined, false],
    ['application/pdf', 500_000, 'https://a.b/1', true],
    ['application/pdf', 500_001, 'https://a.b/1', false],
    ['application/zip', 1, 'https://a.b/1', false],
  ])('of type %s and size %d at %s is taken: %s', (type, size, url, isTaken) => {
    expect(harness.channel.files?.takes({ name: 'a', type, size, url }, {})).toBe(isTaken);
  });
});

describe('diagnose', () => {
  const problemsOf = async (settings: object, env: object = {}) =>
    (await configured(settings, env).channel.diagnose?.())?.findings
      .filter(({ level }) => level !== 'ok')
      .map(({ level, text, fix }) => `${level}: ${text} ${fix}`);
  const GOOD = `${PUBLIC.publicUrl}#rc=5&rp=all`;

  it.each([
    [{ sms_url: GOOD }, {}, /^$/],
    [{ sms_url: '' }, {}, /^error.*no webhook.*hook#rc=5&rp=all/],
    [{ sms_url: 'https://demo.example/reply' }, {}, /^error.*demo.example/],
    [{ sms_url: GOOD, sms_method: 'GET' }, {}, /^error.*by GET/],
    [{ sms_url: PUBLIC.publicUrl }, {}, /^warning.*does not retry/],
    [{ capabilities: { sms: false } }, {}, /^error.*cannot send SMS/],
    [{}, { TWILIO_FROM: '15550100123' }, /^error.*no number/],
    [{}, { TWILIO_AUTH_TOKEN: 'wrong' }, /^error.*20003.*auth token/],
  ])('of the number %j with %j finds %s', async (number, env, problem) => {
    Object.assign(fake.api.phoneNumber, number);
    expect((await problemsOf(PUBLIC, env))?.join('\n')).toMatch(problem);
  });

  it('warns of a trial account, and of no publicUrl', async () => {
    fake.api.phoneNumber.sms_url = GOOD;
    fake.api.account.type = 'Trial';
    expect(await problemsOf({})).toEqual([expect.stringMatching(/trial/), expect.stringMatching(/no publicUrl/)]);
  });
});
