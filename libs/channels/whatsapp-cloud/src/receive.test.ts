import { buffer } from 'node:stream/consumers';
import { ChannelFailure } from '@gatehouse/core';
import {
  ChannelHarness,
  type FakeWhatsApp,
  failureOf,
  PlatformHarness,
  startFakeServer,
  samplePdf,
  sampleVoice,
  startFakeWhatsApp,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { WhatsAppAPI } from 'whatsapp-api-js';
import whatsapp from './index.js';

let fake: FakeWhatsApp;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeWhatsApp();
  harness = new PlatformHarness(whatsapp, fake);
});
afterEach(() => harness.stop());

const hear = (said: object) => harness.receiveMessage(fake.say({ thread: 1, text: 'hello', ...said }));
const withValue = (value: object, field = 'messages') => ({ field, value: { ...fake.change().value, ...value } });
const peer = () =>
  new WhatsAppAPI({
    token: '',
    appSecret: fake.env.WHATSAPP_APP_SECRET!,
    webhookVerifyToken: fake.env.WHATSAPP_VERIFY_TOKEN,
    v: 'v25.0',
  });

describe('the handshake', () => {
  const params = (changes = {}): any => ({
    'hub.mode': 'subscribe',
    'hub.verify_token': fake.env.WHATSAPP_VERIFY_TOKEN,
    'hub.challenge': '1158201444',
    ...changes,
  });
  const ask = (query: Record<string, string>) =>
    harness.channel.webhook?.handshake?.({
      url: `http://127.0.0.1/webhooks/whatsapp-cloud?${new URLSearchParams(query).toString()}`,
      headers: {},
      body: Buffer.alloc(0),
    });

  it('echoes the challenge, as whatsapp-api-js does', () => {
    expect(ask(params())).toEqual({ status: 200, body: peer().get(params()) });
  });

  it.each([{ 'hub.mode': 'unsubscribe' }, { 'hub.verify_token': 'wrong' }, { 'hub.verify_token': '' }])(
    'refuses %j, as whatsapp-api-js does',
    (changes) => {
      expect(ask(params(changes))).toEqual({ status: 403, body: expect.not.stringContaining('1158201444') });
      expect(() => peer().get(params(changes))).toThrow(Error);
    },
  );
});

describe('a notification', () => {
  it('is read as whatsapp-api-js reads it, signature included', async () => {
    const delivery = fake.say({ thread: 1, text: 'Grüße 🙂' });
    const raw = delivery.request.body.toString();
    const judge = peer();
    let theirs: any;
    judge.on.message = (args) => void (theirs = args);
    await judge.post(JSON.parse(raw), raw, delivery.request.headers['x-hub-signature-256'] as string);

    expect(await harness.receiveMessage(delivery)).toMatchObject({
      platformId: theirs.message.id,
      text: theirs.message.text.body,
      sender: { id: theirs.contact.user_id, name: theirs.name, aliases: expect.arrayContaining([`+${theirs.from}`]) },
    });
    const reserialised = { ...delivery.request, body: Buffer.from(JSON.stringify(JSON.parse(raw))) };
    expect(await harness.channel.webhook?.verify(reserialised)).toBe(false);
  });

  it('gives every message of every entry, under its own name, and the same again on a repeat', async () => {
    const pair = (one: number) => [
      fake.change({ thread: one, text: `m${one}` }, { thread: one + 1, text: `m${one + 1}` }),
    ];
    const batch = fake.notify(pair(1), pair(3));
    const events = await harness.receive(batch);
    expect(events).toMatchObject([1, 2, 3, 4].map((n) => ({ text: `m${n}`, sender: { name: `Person ${n}` } })));
    expect(await harness.receive(batch)).toEqual(events);
  });

  it("gives nothing for another number's messages, or for other fields", async () => {
    const said = fake.change({ thread: 1, text: 'hello' });
    const foreign = withValue({ ...said.value, metadata: { phone_number_id: '999' } });
    const others = [foreign, withValue(said.value, 'history'), { field: 'account_update', value: { event: 'X' } }];
    const { request } = fake.notify(others);
    expect(await harness.channel.webhook?.parse(request)).toEqual({ events: [], answer: { status: 200 } });
  });

  it('loses no good message to a malformed one', async () => {
    const { messages } = fake.change({ thread: 1, text: 'good' }).value as any;
    const change = withValue({ contacts: 7, messages: [null, { id: 'no-sender' }, { from: '1' }, ...messages] });
    expect(await harness.receive(fake.notify([null, 'x', change]))).toMatchObject([{ text: 'good' }]);
    expect(harness.logs).toHaveLength(3);
  });

  it('is not acknowledged while the notes are out of reach', async () => {
    const away = () => Promise.reject(new ChannelFailure('retry', 'away'));
    const cutOff = new ChannelHarness(whatsapp, fake, { state: { ...harness.state, set: away } });
    expect((await failureOf(cutOff.receive(fake.say({ thread: 1, text: 'hello' })))).kind).toBe('retry');
  });
});

describe('a person', () => {
  const newIds = (previous: string, current: string, wa_id?: string) =>
    harness.receive(
      fake.notify([withValue({ user_id_update: [{ wa_id, user_id: { previous, current } }] }, 'user_id_update')]),
    );

  it.each(['phone', 'userId', undefined])('stays one by either id, when first seen by %s', async (first) => {
    const { thread, sender } = await hear({ only: first });
    for (const only of [undefined, 'userId', 'phone']) {
      const aliases = expect.arrayContaining([fake.phone(1), fake.senderId(1).toLowerCase()]);
      expect(await hear({ only })).toMatchObject({ thread, sender: { id: sender.id, aliases } });
    }
  });

  it('is in the thread that their number names', async () => {
    const { thread } = await hear({});
    expect(harness.channel.addressOf?.(fake.phone(1)).thread).toEqual(thread);
    expect(harness.channel.addressOf?.(fake.phone(1).slice(1)).thread).toEqual(thread);
  });

  it.each([
    ['an update of ids', () => newIds(fake.senderId(1), fake.senderId(2), fake.phone(2).slice(1))],
    [
      'a system message',
      () => {
        const system = { type: 'user_changed_number', wa_id: fake.phone(2).slice(1), user_id: fake.senderId(2) };
        return harness.receive(fake.say({ thread: 1, text: '', content: { type: 'system', system } }));
      },
    ],
  ])('keeps their thread, and gets late replies, after %s tells of a new number', async (_, tell) => {
    const { thread, sender, replyTo } = await hear({ at: Date.now() - 30 * 3600_000 });
    expect(await tell()).toEqual([]);
    const after = await hear({ from: 2 });
    expect(after).toMatchObject({ thread, sender: { id: sender.id } });
    expect(after.sender.aliases).not.toContain(fake.phone(1));

    await harness.channel.send(harness.part(replyTo, 'late'));
    expect([harness.shownTexts(1), harness.shownTexts(2)]).toEqual([[], ['late']]);
  });

  it('does not pass their thread on with their number', async () => {
    const first = await hear({});
    const next = await hear({
      only: 'phone',
      content: { from_user_id: 'GB.Next', type: 'text', text: { body: 'hi' } },
    });
    expect(next.thread).not.toEqual(first.thread);
    expect(next.sender.id).toBe('GB.Next');

    const again = await hear({ only: 'userId' });
    expect(again.thread).toEqual(first.thread);
    expect(again.sender.aliases).not.toContain(fake.phone(1));
  });
});

describe('content', () => {
  it.each([
    [{ type: 'sticker', sticker: { id: '1' } }, '[Sticker]'],
    [{ type: 'location', location: { latitude: 0, longitude: -0.1, name: 'Pier' } }, '[Location: Pier, 0, -0.1]'],
    [
      { type: 'contacts', contacts: [{ name: { formatted_name: 'Shop' }, phones: [{ phone: '+1' }] }] },
      '[Contact: Shop, +1]',
    ],
    [{ type: 'unsupported', unsupported: { type: 'poll' } }, '[A message that cannot be read here: poll]'],
    [{ type: 'button', button: { text: 'Show it', payload: 'approve:ABCDE' } }, 'Show it'],
  ])('%j becomes text', async (content, text) => {
    expect(await hear({ content })).toMatchObject({ text });
  });

  it('starts no turn for a reaction', async () => {
    const content = { type: 'reaction', reaction: { emoji: '👍', message_id: 'wamid.1' } };
    expect(await harness.receive(fake.say({ thread: 1, text: '', content }))).toEqual([]);
  });

  it.each([
    [sampleVoice(), 'audio.ogg'],
    [samplePdf(), 'report.pdf'],
  ])('brings a voice note or a document whole, with its type (%#)', async (file, name) => {
    const [attachment] = (await hear({ text: '', file })).attachments!;
    expect(attachment).toMatchObject({ name, type: file.type });
    expect(await buffer(await harness.channel.download!(attachment!, new AbortController().signal))).toEqual(
      file.bytes,
    );
  });

  it("fetches nothing from a host that is not Meta's", async () => {
    let calls = 0;
    const other = await startFakeServer((_, response) => void response.end(String(++calls)));
    fake.api.mediaOrigin = other.url;
    const [attachment] = (await hear({ file: samplePdf() })).attachments!;
    const failure = await failureOf(harness.channel.download?.(attachment!, new AbortController().signal));
    await other.close();
    expect([failure.kind, calls]).toEqual(['rejected', 0]);
  });
});
