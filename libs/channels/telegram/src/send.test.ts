import { failureOf, type FakeTelegram, PlatformHarness, startFakeTelegram } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import telegram from './index.js';

let harness: PlatformHarness<FakeTelegram>;

beforeEach(async () => {
  harness = new PlatformHarness(telegram, await startFakeTelegram());
});
afterEach(() => harness.stop());

const inGroup = { thread: 1, group: true };
const sends = () => harness.fake.callsOf('sendMessage');

describe('a reply', () => {
  it('is HTML with no link preview, and quotes nothing in a private chat', async () => {
    await harness.channel.send(await harness.reply('**1 < 2**'));
    expect(sends()).toEqual([
      {
        chat_id: expect.any(Number),
        text: '<b>1 &lt; 2</b>',
        parse_mode: 'HTML',
        link_preview_options: { is_disabled: true },
      },
    ]);
  });

  it('points at the question in a group, and is still sent when that was deleted', async () => {
    const reply = await harness.reply('an answer', inGroup);
    harness.fake.deleteMessages(inGroup);
    await harness.channel.send(reply);
    expect(sends()).toMatchObject([{ reply_parameters: { message_id: 1 } }]);
    expect(harness.shownTexts()).toEqual(['an answer']);
  });

  it("goes to the question's topic, and names none for a reply chain", async () => {
    for (const fields of [{ message_thread_id: 7, is_topic_message: true }, { message_thread_id: 1 }]) {
      const { replyTo } = await harness.receiveMessage(harness.fake.sayWith({ ...inGroup, text: 'hi' }, fields));
      await harness.channel.send(harness.part(replyTo, 'an answer'));
    }
    expect(sends().map((params) => params.message_thread_id)).toEqual([7, undefined]);
  });

  it('of 5000 emoji with no space arrives whole, with no pair cut', async () => {
    const { to } = await harness.reply('unused');
    const emoji = '🙂'.repeat(5000);
    for (const part of harness.parts(to, emoji)) await harness.channel.send(part);
    expect(harness.shownTexts().join('')).toBe(emoji);
    expect(harness.shownTexts().filter((text) => text.length > 4096 || !text.isWellFormed())).toEqual([]);
  });

  it('is sent or edited as plain text when Telegram cannot parse it', async () => {
    const reply = await harness.reply('unused');
    const sent = await harness.channel.send({ ...reply, text: '<b>1 &lt; 2' });
    expect(harness.shownTexts()).toEqual(['1 < 2']);
    await harness.channel.edit?.(sent, { ...reply, text: '<i>2 &gt; 1' });
    expect(harness.shownTexts()).toEqual(['2 > 1']);
  });

  it('follows a group that became a supergroup, and can be edited there', async () => {
    const reply = await harness.reply('before', inGroup);
    harness.fake.upgradeToSupergroup(1);
    const sent = await harness.channel.send(reply);
    expect(sends()[1]).not.toHaveProperty('reply_parameters');
    await harness.channel.edit?.(sent, { ...reply, text: 'after' });
    expect(harness.shownTexts()).toEqual(['after']);
  });

  it('can be repeated after its answer was lost, once a probe passes', async () => {
    const reply = await harness.reply('an answer');
    harness.fake.failSends('drop-answer');
    expect(await failureOf(harness.channel.send(reply))).toMatchObject({ kind: 'uncertain' });
    await harness.channel.probe?.();
    await harness.channel.send(reply);
    expect(harness.shownTexts()).toEqual(['an answer', 'an answer']);
  });

  it.each([
    ['chat not found', { to: { chatId: 404 } }],
    ['message text is empty', { text: '<b> </b>' }],
    ['message is too long', { text: 'a'.repeat(4097) }],
    ['BUTTON_DATA_INVALID', { buttons: [{ label: 'Yes', value: 'é'.repeat(33), decision: 'approve' as const }] }],
  ])('is rejected after one try for: %s', async (cause, change) => {
    const failure = await failureOf(harness.channel.send({ ...(await harness.reply('an answer')), ...change }));
    expect(failure).toMatchObject({ kind: 'rejected', message: expect.stringContaining(cause) });
    expect(sends()).toHaveLength(1);
  });
});

describe('typing', () => {
  it("shows in the question's topic", async () => {
    const topic = { message_thread_id: 7, is_topic_message: true };
    const { replyTo } = await harness.receiveMessage(harness.fake.sayWith({ ...inGroup, text: 'hi' }, topic));
    await harness.channel.typing?.show(replyTo, 'hi');
    expect(harness.fake.callsOf('sendChatAction')).toMatchObject([{ action: 'typing', message_thread_id: 7 }]);
    expect([harness.fake.timesTyping(1), harness.fake.timesTyping(2)]).toEqual([1, 0]);
  });
});

it.each([
  [true, { type: 'supergroup', username: 'team' }],
  [false, { type: 'supergroup' }],
  [false, { type: 'private', username: 'ada' }],
])('isPublic is %s for %j', async (expected, chat) => {
  const delivery = harness.fake.sayWith({ thread: 1, text: 'hi' }, { chat: { id: 9, ...chat } });
  expect(harness.channel.isPublic?.((await harness.receiveMessage(delivery)).replyTo)).toBe(expected);
});

describe('an edit', () => {
  it('makes a reply grow in one message', async () => {
    const reply = await harness.reply('One');
    const sent = await harness.channel.send(reply);
    for (const text of ['One two', 'One two', 'One two three']) await harness.channel.edit?.(sent, { ...reply, text });
    expect(harness.fake.versions(1)).toEqual([['One', 'One two', 'One two three']]);
  });

  it('is rejected when the message is gone', async () => {
    const reply = await harness.reply('an answer');
    const gone = { id: `${Number(reply.to.chatId)}:99` };
    expect(await failureOf(harness.channel.edit?.(gone, reply))).toMatchObject({ kind: 'rejected' });
  });
});

describe('pace', () => {
  const mostWithin = (ms: number, to: { chatId: number }, rule: number) => {
    const { burst, everyMs } = harness.channel.pace!(to, 'send')[rule]!;
    return burst + Math.floor(ms / everyMs);
  };

  it('keeps within 20 a minute in a group, and 30 a second in all', () => {
    expect(mostWithin(60_000, { chatId: -1 }, 0)).toBeLessThanOrEqual(20);
    expect(mostWithin(1000, { chatId: 1 }, 1)).toBeLessThanOrEqual(30);
  });

  it("counts edits as messages, and keeps typing out of a chat's budget", () => {
    const rules = (call: 'send' | 'edit' | 'typing') => harness.channel.pace!({ chatId: -1 }, call);
    expect(rules('edit')).toEqual(rules('send'));
    expect(rules('typing').filter(({ key }) => rules('send').some((rule) => rule.key === key))).toMatchObject([
      { key: 'bot' },
    ]);
  });

  it.each([1, -1])('is not used up by a growing reply in the chat %i', (chatId) => {
    const { channel } = harness;
    expect(channel.editEveryMs!({ chatId })).toBeGreaterThan(channel.pace!({ chatId }, 'edit')[0]!.everyMs);
  });

  it('is shared by the topics of a chat, and between chats only for the whole bot', () => {
    const keys = (to: { chatId: number; topicId?: number }) => harness.channel.pace!(to, 'send').map(({ key }) => key);
    expect(keys({ chatId: -1, topicId: 2 })).toEqual(keys({ chatId: -1 }));
    expect(keys({ chatId: -2 }).filter((key) => keys({ chatId: -1 }).includes(key))).toHaveLength(1);
  });
});
