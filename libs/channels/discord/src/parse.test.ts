import { buffer } from 'node:stream/consumers';
import { type FakeDiscord, PlatformHarness, samplePng, startFakeDiscord } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import discord from './index.js';

let fake: FakeDiscord;
let harness: PlatformHarness<FakeDiscord>;

const inChannel = { thread: 1, group: true, text: 'hello' };
const hearWith = (fields: object, said = { ...inChannel, mention: false }) =>
  harness.receiveMessage(fake.sayWith(said, fields));
const THREADS = String(1n << 35n);

beforeEach(async () => {
  fake = await startFakeDiscord();
  harness = new PlatformHarness(discord, fake);
});
afterEach(() => harness.stop());

it.each([
  ['a rename', { type: 4 }],
  ['the notice of a new thread', { type: 18 }],
  ['a bot', { author: { id: '1', bot: true } }],
  ['a webhook', { webhook_id: '1' }],
])('takes no turn for %s', async (_, fields) => {
  expect(await harness.receive(fake.sayWith(inChannel, fields))).toEqual([]);
});

it('takes no turn for an edit', async () => {
  await harness.hear(inChannel);
  const [message] = fake.guild.roomOf(inChannel).messages;
  expect(await harness.receive(fake.gateway.dispatch('MESSAGE_UPDATE', message))).toEqual([]);
});

it('vouches for the server and calls it public, and does neither in a direct message', async () => {
  const inServer = await harness.hear(inChannel);
  const direct = await harness.hear({ thread: 1, text: 'hello' });
  expect([inServer, direct].map(({ sender }) => sender.vouched)).toEqual([[`guild:${fake.guildId}`], undefined]);
  expect(inServer.sender.vouched?.[0]).toMatch(discord.descriptor.vouches?.pattern as RegExp);
  expect([inServer, direct].map(({ replyTo }) => harness.channel.isPublic?.(replyTo))).toEqual([true, false]);
});

it("is addressed by its role's mention, and not by @everyone or another role", async () => {
  const { roleId } = fake.bot;
  expect(await hearWith({ content: `<@&${roleId}> hi`, mention_roles: [roleId] })).toMatchObject({
    text: 'hi',
    addressed: true,
  });
  expect((await hearWith({ content: '<@&5> hi', mention_roles: ['5'] })).addressed).toBe(false);
  expect((await hearWith({ content: '@everyone hi', mention_everyone: true })).addressed).toBe(false);
});

it.each([
  ['@Ada :party:', { content: '<@!5> <a:party:6>', mentions: [{ id: '5', username: 'Ada' }] }],
  ['[Sticker: Wave]', { content: '', sticker_items: [{ name: 'Wave' }] }],
  [
    '[Poll: Lunch? (Yes / No)]',
    {
      content: '',
      poll: { question: { text: 'Lunch?' }, answers: ['Yes', 'No'].map((text) => ({ poll_media: { text } })) },
    },
  ],
  ['[Forwarded] look', { content: '', message_snapshots: [{ message: { content: 'look' } }] }],
])('reads %j', async (text, fields) => {
  expect((await hearWith(fields)).text).toBe(text);
});

it('gives the message that is replied to as context', async () => {
  const referenced_message = { author: { id: '5', username: 'Ada' }, content: 'It is down' };
  expect(await hearWith({ type: 19, referenced_message })).toMatchObject({
    context: 'In reply to Ada: It is down',
    addressed: false,
  });
});

it('renews the link of a file when it has expired', async () => {
  const file = samplePng();
  fake.guild.linksLastMs = -1000;
  const { attachments = [] } = await harness.hear({ thread: 1, text: '', file });
  fake.guild.linksLastMs = 3_600_000;
  const body = await harness.channel.download?.(attachments[0] ?? {}, new AbortController().signal);
  expect(file.bytes.equals(await buffer(body as AsyncIterable<Uint8Array>))).toBe(true);
});

describe('where the bot may open threads', () => {
  beforeEach(() => fake.allowThreads());

  it('each mention is a conversation, whose thread opens only with the answer and needs no more mentions', async () => {
    const question = await harness.hear({ ...inChannel, text: `${'long '.repeat(40)}\nmore` });
    expect((await harness.hear(inChannel)).thread).not.toEqual(question.thread);
    expect(fake.guild.rooms.has(question.thread.key)).toBe(false);

    await harness.channel.send(harness.part(question.replyTo, 'answer'));
    expect(fake.guild.room(question.thread.key)).toMatchObject({
      name: expect.stringMatching(/^long .*…$/),
      messages: [{ content: 'answer' }],
    });
    const inThread = { ...inChannel, channelId: question.thread.key };
    expect(await harness.receiveMessage(fake.say({ ...inThread, mention: false }))).toMatchObject({
      thread: question.thread,
      addressed: 'ifJoined',
    });
    expect(await harness.receiveMessage(fake.say(inThread))).toMatchObject({
      thread: question.thread,
      addressed: true,
    });
  });

  it('a reply to the bot in the channel stays in the channel', async () => {
    const message = await hearWith({ type: 19, referenced_message: { author: fake.bot } });
    expect(message).toMatchObject({ addressed: true, thread: { key: fake.guild.roomOf(inChannel).id } });
  });

  it.each([
    { everyone: 'deny', opens: false },
    { everyone: 'deny', role: 'allow', opens: true },
    { role: 'allow', member: 'deny', opens: false },
  ])("a channel's overwrites decide: %j", async ({ everyone, role, member, opens }) => {
    const steps = [
      [fake.bot.id, member],
      [fake.bot.roleId, role],
      [fake.guildId, everyone],
    ];
    fake.guild.overwrites = steps.map(([id = '', effect = 'none']) => ({
      id,
      type: 0,
      allow: '0',
      deny: '0',
      [effect]: THREADS,
    }));
    const { thread, platformId } = await harness.hear(inChannel);
    expect(thread.key === platformId).toBe(opens);
  });

  it('a permission that is taken away counts from the next message', async () => {
    await harness.hear(inChannel);
    fake.allowThreads(false);
    expect((await harness.hear(inChannel)).thread.key).toBe(fake.guild.roomOf(inChannel).id);
  });
});
