import { renderParts } from '@gatehouse/core';
import {
  ChannelHarness,
  type FakeWhatsApp,
  failureOf,
  PlatformHarness,
  outgoingFile,
  samplePdf,
  samplePng,
  sampleVoice,
  sampleZip,
  startFakeWhatsApp,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import whatsapp from './index.js';

const HOUR_MS = 3600_000;

let fake: FakeWhatsApp;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeWhatsApp();
  harness = new PlatformHarness(whatsapp, fake);
});
afterEach(() => harness.stop());

const replyTo = async (said = {}) =>
  harness.part((await harness.receiveMessage(fake.say({ thread: 1, text: 'hi', ...said }))).replyTo, 'an answer');
const replica = (settings = {}, env = {}, context = {}) =>
  new ChannelHarness(
    whatsapp,
    { connection: { ...fake.connection, ...settings }, env: { ...fake.env, ...env } },
    { state: harness.state, ...context },
  ).channel;

describe('a send', () => {
  it('names someone with no phone number in recipient, and not in to', async () => {
    await harness.channel.send(await replyTo({ only: 'userId' }));
    expect(fake.api.posted).toMatchObject([{ recipient: fake.senderId(1), recipient_type: 'individual' }]);
    expect(fake.api.posted[0]).not.toHaveProperty('to');
    expect(harness.shownTexts()).toEqual(['an answer']);
  });

  it('that fails later becomes one bounce, with its key and the code', async () => {
    const reply = await replyTo();
    fake.api.bounces.push(131047);
    await harness.channel.send(reply);
    const [receipt] = fake.receipts();
    const events = await harness.receive(receipt!);
    expect(events).toMatchObject([{ kind: 'bounce', key: reply.key, reason: expect.stringContaining('131047') }]);
    expect(await harness.receive(receipt!)).toEqual(events);
  });

  it('that arrives makes no event', async () => {
    await harness.channel.send(await replyTo());
    expect(await harness.hearReceipts()).toEqual([]);
  });

  it('in doubt leaves time for its status', async () => {
    const reply = await replyTo();
    fake.failSends('server-error');
    expect((await failureOf(harness.channel.send(reply))).details.retryAfterMs).toBeGreaterThan(5000);
  });

  it.each([
    [131056, 'retry', { retryAfterMs: 6000 }],
    [80007, 'retry', { retryAfterMs: 60_000, wholeConnection: true }],
    [131016, 'retry', {}],
    [131026, 'rejected', {}],
    [131042, 'credentials', {}],
    [200, 'credentials', {}],
    [368, 'credentials', {}],
  ])('takes error %i for "%s", whatever the status', async (code, kind, details) => {
    const reply = await replyTo();
    fake.api.faults.push(code);
    const failure = await failureOf(harness.channel.send(reply));
    expect([failure.kind, failure.details, failure.message]).toEqual([
      kind,
      details,
      expect.stringContaining(`${code}`),
    ]);
  });

  it('shows typing on the message that it answers', async () => {
    const { replyTo, platformId } = await harness.hear({ thread: 1, text: 'hi' });
    await harness.channel.typing?.show(replyTo, '');
    await harness.channel.typing?.show(harness.channel.addressOf!(fake.phone(1)).address, '');
    expect(fake.api.typedFor).toEqual([platformId]);
  });
});

describe('choices', () => {
  const buttonsOf = (...labels: string[]): any =>
    labels.map((label, n) => ({ label, value: `v${n}`, decision: 'approve' }));

  it('fit, with long text and long labels that start alike', async () => {
    const { format } = harness.channel;
    const reply = await replyTo();
    const [text] = renderParts('word '.repeat(300), { ...format!, maxLength: format!.maxLengthWithButtons! });
    const buttons = buttonsOf(
      'Approve this refund once only',
      'Approve this refund once more',
      `${'a'.repeat(15)}🙂🙂🙂`,
    );
    await harness.channel.send({ ...reply, text: text!, buttons });
    const labels = fake.shown(1)[0]?.buttons.map(({ label }) => label);
    expect(labels).toEqual(['1. Approve this ref…', '2. Approve this ref…', `3. ${'a'.repeat(15)}…`]);
  });

  it('are a list when there are more than three, and a row comes back as a press', async () => {
    await harness.channel.send({ ...(await replyTo()), buttons: buttonsOf('A', 'B', 'C', 'D'.repeat(30)) });
    expect(fake.api.posted[0]?.interactive?.type).toBe('list');
    const press = fake.press!({ thread: 1, message: fake.shown(1)[0]!, value: 'v3' });
    expect(await harness.receive(press)).toMatchObject([{ kind: 'press', value: 'v3' }]);
  });
});

describe('the 24-hour window', () => {
  const reopening = (name = 'come_back') => replica({ reopenTemplate: { name, language: 'en' } });
  const lateReply = () => replyTo({ at: Date.now() - 25 * HOUR_MS });

  it("runs from the person's latest message, in whatever order they come", async () => {
    await replyTo({ at: Date.now() - 23 * HOUR_MS });
    await replica().send(await lateReply());
    await replica().send(harness.part(harness.channel.addressOf!(fake.phone(1)).address, 'first word'));
    expect(harness.shownTexts()).toEqual(['an answer', 'first word']);
  });

  it('refuses a late reply where there is no template, and says what to set', async () => {
    const failure = await failureOf(harness.channel.send(await lateReply()));
    expect([failure.kind, failure.message]).toEqual(['rejected', expect.stringMatching(/24 hours.*reopenTemplate/)]);
    expect(fake.api.posted).toEqual([]);
  });

  it('sends the template once from any replica, and holds replies until the person writes', async () => {
    const reply = await lateReply();
    for (const key of ['one', 'one', 'other']) {
      expect(await failureOf(reopening().send({ ...reply, key }))).toMatchObject({
        kind: 'retry',
        details: { untilTheyWrite: true },
      });
    }
    await harness.hearReceipts();
    expect(await harness.channel.findSent?.({ ...reply, key: 'one' }, new Date())).toBeUndefined();

    await replyTo();
    await reopening().send(reply);
    expect(harness.shownTexts()).toEqual(['[template come_back]', 'an answer']);
  });

  it('sends the template again after a new silence', async () => {
    await failureOf(reopening().send(await replyTo({ at: Date.now() - 60 * HOUR_MS })));
    await failureOf(reopening().send(await lateReply()));
    expect(fake.shown(1)).toHaveLength(2);
  });

  it('sends the template to someone who never wrote, and where Meta says that the window has closed', async () => {
    await failureOf(reopening().send(harness.part(harness.channel.addressOf!(fake.phone(2)).address, 'hello')));
    const reply = await replyTo();
    fake.api.faults.push(131047);
    await failureOf(reopening().send(reply));
    expect([...harness.shownTexts(1), ...harness.shownTexts(2)]).toEqual([
      '[template come_back]',
      '[template come_back]',
    ]);
  });

  it('does not repeat a template whose answer was lost, or doubt the reply for it', async () => {
    const reply = await lateReply();
    fake.failSends('drop-answer');
    expect((await failureOf(reopening().send(reply))).kind).toBe('retry');
    await harness.hearReceipts();
    expect((await failureOf(reopening().send(reply))).details.untilTheyWrite).toBe(true);
    expect(fake.shown(1)).toHaveLength(1);
  });

  it('names the template when Meta does not know it, or cannot deliver it', async () => {
    const reply = await lateReply();
    const failure = await failureOf(reopening('unknown').send(reply));
    expect([failure.kind, failure.message]).toEqual(['rejected', expect.stringMatching(/reopenTemplate.*132001/)]);

    fake.api.bounces.push(131026);
    await failureOf(reopening().send(reply));
    expect(await harness.hearReceipts()).toEqual([]);
    expect(harness.logs.join()).toMatch(/reopenTemplate did not arrive[^]*131026/);
  });
});

describe('files', () => {
  it.each([
    [sampleVoice(), { audio: { voice: true } }],
    [samplePdf(), { document: { filename: 'report.pdf' } }],
    [
      { name: 'a.csv', type: 'text/csv; charset=utf-8', bytes: Buffer.from('a,b') },
      { document: { filename: 'a.csv' } },
    ],
  ])('go as the kind of message that shows them (%#)', async (file, expected) => {
    await harness.channel.send({ ...(await replyTo()), text: '', files: [outgoingFile(file)] });
    expect(fake.api.posted).toMatchObject([expected]);
    expect(await fake.shownFiles?.(1)).toMatchObject([{ bytes: file.bytes }]);
  });

  it('are not taken where Meta would refuse them', () => {
    const files = [outgoingFile(sampleZip()), { ...outgoingFile(samplePng()), size: 5_000_001 }];
    expect(files.filter((file) => harness.channel.files?.takes(file, {}))).toEqual([]);
  });
});

describe('diagnose', () => {
  const webhookUrl = 'https://bot.example/webhooks/whatsapp-cloud/main';
  const faultsOf = async (env = {}) =>
    (await replica({}, env, { webhookUrl }).diagnose!()).findings.filter(({ level }) => level !== 'ok');

  beforeEach(() => {
    fake.api.callbackUrl = 'https://bot.example/webhooks/whatsapp-cloud';
  });

  it('finds no fault in a sound set-up, and sends nothing', async () => {
    expect([await faultsOf(), fake.api.posted]).toEqual([[], []]);
  });

  it.each([
    ['accessToken', /new access token/],
    ['phoneNumberId', /not the phone number/],
    ['appSecret', /App settings/],
  ])('names a wrong %s, and does not show it', async (id, fix) => {
    const faults = await faultsOf({
      [fake.connection[`${id}EnvVar`] as string]: id === 'phoneNumberId' ? '1' : 'hunter2',
    });
    expect(faults).toMatchObject([{ level: 'error', fix: expect.stringMatching(fix) }]);
    expect(JSON.stringify(faults)).not.toContain('hunter2');
  });

  it('warns of a token that expires, and of a webhook that leads elsewhere', async () => {
    Object.assign(fake.api, { tokenExpiresAt: 2_000_000_000, callbackUrl: 'https://old.example/hook' });
    expect((await faultsOf()).map(({ text }) => text).join()).toMatch(/expires at 2033.*old\.example/);
  });
});
