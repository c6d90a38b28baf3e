import {
  ChannelHarness,
  type FakeDiscord,
  failureOf,
  PlatformHarness,
  sendJson,
  startFakeDiscord,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import discord from './index.js';

const SEND = 'POST /channels/:/messages';
const REGISTER = 'POST /applications/:/commands';
const inChannel = { thread: 1, group: true };

let fake: FakeDiscord;
let harness: PlatformHarness<FakeDiscord>;

const send: PlatformHarness['channel']['send'] = (message) => harness.channel.send(message);
const replica = () => new ChannelHarness(discord, fake).channel;

beforeEach(async () => {
  fake = await startFakeDiscord();
  harness = new PlatformHarness(discord, fake);
});
afterEach(() => harness.stop());

it('allows no mention in any message, edit or private answer', async () => {
  const reply = await harness.reply('@everyone');
  await harness.channel.edit?.(await send(reply), reply);
  const { replyTo } = await harness.receiveMessage(fake.command({ ...inChannel, text: 'help' }));
  for (const text of ['@everyone', '@here']) await send(harness.part(replyTo, text));
  const writes = fake.rest.calls.filter(({ body }) => body.content);
  expect(new Set(writes.map(({ route }) => route)).size).toBe(4);
  for (const { body } of writes) expect(body).toMatchObject({ allowed_mentions: { parse: [] } });
});

it('shows a part once when it is sent again, with its latest text', async () => {
  const reply = await harness.reply('It grows');
  fake.failSends('drop-answer');
  await failureOf(send(reply));
  await replica().send({ ...reply, text: 'It grows on' });
  expect(harness.shownTexts()).toEqual(['It grows on']);
});

it('writes first to a person or a channel, in the conversation that their messages have', async () => {
  const chats = [`user:${fake.senderId(1)}`, fake.guild.roomOf({ thread: 2, group: true }).id];
  const places = chats.map((chat) => harness.channel.addressOf?.(chat));
  for (const place of places) await send(harness.part(place?.address ?? {}, 'news'));
  const heard = [
    await harness.hear({ thread: 1, text: 'hi' }),
    await harness.hear({ thread: 2, group: true, text: 'hi' }),
  ];
  expect(heard.map(({ thread }) => thread)).toEqual(places.map((place) => place?.thread));
  expect([harness.shownTexts(1), harness.shownTexts(2)]).toEqual([['news'], ['news']]);
});

it('answers in a channel as a reply, or plainly where it may not read history', async () => {
  await send(await harness.reply('one', inChannel));
  fake.guild.permissions &= ~(1n << 16n);
  await send(await harness.reply('two', inChannel));
  expect(fake.callsOf(SEND).map(({ body }) => 'message_reference' in body)).toEqual([true, true, false]);
  expect(harness.shownTexts()).toEqual(['one', 'two']);
});

describe('a thread', () => {
  beforeEach(() => fake.allowThreads());

  it('is opened by typing, and found by another replica', async () => {
    const reply = await harness.reply('answer', inChannel);
    expect(await harness.channel.findSent?.(reply, new Date())).toBeUndefined();
    await harness.channel.typing?.show(reply.to, 'title');
    const sent = await replica().send(reply);
    expect(fake.callsOf('POST /channels/:/typing')).toMatchObject([{ ids: [reply.to.messageId] }]);
    expect(fake.guild.room(reply.to.messageId as string).messages).toHaveLength(1);
    expect(await replica().findSent?.(reply, new Date())).toEqual(sent);
  });

  it('that Discord refuses after all leaves the answer in the channel', async () => {
    const reply = await harness.reply('answer', inChannel);
    fake.allowThreads(false);
    await send(reply);
    expect(fake.guild.roomOf(inChannel).messages.at(-1)?.content).toBe('answer');
  });

  it('that may or may not have opened leaves no doubt about the message', async () => {
    const reply = await harness.reply('answer', inChannel);
    fake.rest.interceptors.set('POST /channels/:/messages/:/threads', (response) => response.destroy());
    expect((await failureOf(send(reply))).kind).toBe('retry');
  });
});

describe('a rate limit', () => {
  it('that is global holds the whole connection', async () => {
    const reply = await harness.reply('answer');
    fake.rest.interceptors.set(SEND, (response) =>
      sendJson(response, 429, { message: 'Slow', retry_after: 0.25, global: true }),
    );
    expect((await failureOf(send(reply))).details).toEqual({ retryAfterMs: 250, wholeConnection: true });
  });

  it('that the headers announce is not run into, and holds no other channel', async () => {
    const reply = await harness.reply('answer');
    const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset-after': '600.5' };
    fake.rest.interceptors.set(SEND, (response) => sendJson(response, 200, { id: '1', content: 'answer' }, headers));
    await send(reply);
    expect((await failureOf(send(reply))).details.retryAfterMs).toBeGreaterThan(0);
    expect(fake.callsOf(SEND)).toHaveLength(1);
    await send(await harness.reply('elsewhere', { thread: 2 }));
    expect(harness.shownTexts(2)).toEqual(['elsewhere']);
  });
});

it('answers a press while the events before it are still being stored', async () => {
  await send({ ...(await harness.reply('May I?')), buttons: [{ label: 'Yes', value: 'y', decision: 'approve' }] });
  const stored = Promise.withResolvers<void>();
  harness.beforeStore = () => stored.promise;
  fake.say({ thread: 1, text: 'slow' });
  const press = fake.press({ thread: 1, message: fake.shown(1)[0]!, value: 'y' });
  expect(await until(() => fake.interactions.callbacks[0])).toEqual({ type: 6 });
  stored.resolve();
  expect(await harness.receive(press)).toMatchObject([{ text: 'slow' }, { kind: 'press' }]);
});

describe('the command', () => {
  const other = { name: 'roll', type: 1 };

  it("is registered once, beside the app's others", async () => {
    fake.rest.commands = [other];
    const named = () =>
      new ChannelHarness(discord, { ...fake, connection: { ...fake.connection, commandName: 'ask' } });
    for (const [index, each] of [named(), named()].entries()) {
      each.listen();
      await until(() => fake.callsOf('GET /applications/:/commands').length > index && fake.rest.commands.length === 2);
      await each.stop();
    }
    expect(fake.rest.commands).toMatchObject([other, { name: 'ask', options: [{ name: 'text', type: 3 }] }]);
    expect(fake.callsOf(REGISTER)).toHaveLength(1);
    expect(named().channel.commandPrefix?.()).toBe('/ask ');
  });

  it('does not replace another of its name', async () => {
    fake.rest.commands = [{ ...other, name: 'gatehouse' }];
    harness.listen();
    await until(() => harness.logs.some((line) => line.includes('Set commandName')));
    expect(fake.callsOf(REGISTER)).toEqual([]);
  });

  it('belongs to its conversation, and is answered to its sender alone', async () => {
    const { thread } = await harness.hear({ ...inChannel, text: 'hi' });
    const command = await harness.receiveMessage(fake.command({ ...inChannel, text: ' link ABC' }));
    expect(command).toMatchObject({ command: true, text: 'link ABC', addressed: true, thread });

    const first = harness.part(command.replyTo, 'one');
    for (const part of [first, first]) await send(part);
    const second = harness.part(command.replyTo, 'two');
    await harness.channel.edit?.(await send(second), { ...second, text: 'three' });
    expect(fake.interactions.privateTexts).toEqual(['one', 'three']);
    expect(fake.shown(1)).toEqual([]);
  });

  it.each(['before', 'after'])('is answered by direct message when it expired %s it was heard', async (when) => {
    fake.interactions.haveExpired = when === 'before';
    const { replyTo } = await harness.receiveMessage(fake.command({ ...inChannel, from: 2, text: 'help' }));
    fake.interactions.haveExpired = true;
    await send(harness.part(replyTo, 'late'));
    expect([harness.shownTexts(1), harness.shownTexts(2)]).toEqual([[], ['late']]);
    expect(harness.logs.join()).not.toContain((replyTo.interaction as any).token);
  });

  it("leaves the app's other commands unanswered", async () => {
    expect(await harness.receive(fake.command({ ...inChannel, text: '6' }, 'roll'))).toEqual([]);
    expect(fake.interactions.callbacks).toEqual([]);
  });
});
