import type { Update } from '@grammyjs/types';
import { describe, expect, it } from '@jest/globals';
import { parseUpdate } from './parse.js';

const bot = { id: 900, is_bot: true, first_name: 'Gatehouse', username: 'GateBot' };
const ada = { id: 7_000_000_001, is_bot: false, first_name: 'Ada', last_name: 'Lovelace', username: 'ada' };
const bob = { id: 2, is_bot: false, first_name: 'Bob' };
const group = { id: -100, type: 'supergroup', title: 'Team' };
const base = { message_id: 5, date: 1_700_000_000, chat: group, from: ada };

function parse(fields: object, as = bot) {
  const event = parseUpdate(as, { update_id: 1, message: { ...base, ...fields } } as Update);
  if (event?.kind === 'press') throw new Error('A message was read as a press');
  return event;
}

/** A text in which each piece is covered by an entity. */
function marked(text: string, ...marks: [piece: string, type: string, more?: object][]) {
  const entities = marks.map(([piece, type, more]) => ({
    type,
    offset: text.indexOf(piece),
    length: piece.length,
    ...more,
  }));
  return { text, entities };
}

function press(message: object | undefined) {
  return parseUpdate(bot, { update_id: 2, callback_query: { id: 'q', from: bob, message, data: 'yes' } } as Update);
}

describe('threads', () => {
  it('keeps the reply chains of a group in one conversation', () => {
    const [one, other] = [3, 4].map((id) => parse({ text: 'hi', message_thread_id: id }));
    expect(one?.thread).toEqual(other?.thread);
    expect(one?.replyTo.topicId).toBeUndefined();
  });

  it.each([group, { id: ada.id, type: 'private' }])('makes each topic of a $type chat a conversation', (chat) => {
    const topics = [3, 4].map((id) => parse({ chat, text: 'hi', message_thread_id: id, is_topic_message: true }));
    expect(new Set([...topics, parse({ chat, text: 'hi' })].map((event) => event?.thread.key)).size).toBe(3);
  });

  it("puts a press in the thread of its message's topic", () => {
    const topic = { text: 'hi', message_thread_id: 3, is_topic_message: true };
    expect(press({ ...base, ...topic, from: bot })).toMatchObject({
      thread: parse(topic)?.thread,
      sender: { id: '2' },
    });
  });

  it('takes a press on a message that Telegram can no longer show', () => {
    expect(press({ chat: group, message_id: 5, date: 0 })).toMatchObject({ value: 'yes', thread: { key: '-100' } });
  });

  it('drops a press that is in no chat', () => {
    expect(press(undefined)).toBeUndefined();
  });
});

describe('ids', () => {
  it('differ between bots, and between messages that were given one update id', () => {
    const events = [
      parse({ text: 'a' }),
      parse({ text: 'a' }, { ...bot, id: 901 }),
      parse({ text: 'a', message_id: 6 }),
    ];
    expect(new Set(events.map((event) => event?.platformId)).size).toBe(3);
  });
});

describe('senders', () => {
  it('are known by id, never by username', () => {
    expect(parse({ text: 'hi' })?.sender).toEqual({ id: '7000000001', name: 'Ada Lovelace' });
  });

  it('are the chat, never the stand-in, for an anonymous admin', () => {
    const standIn = { id: 1087968824, is_bot: true, first_name: 'Group' };
    expect(parse({ text: 'hi', from: standIn, sender_chat: group })?.sender).toEqual({
      id: 'chat:-100',
      name: 'Team',
      shared: true,
    });
  });

  it('are the channel, for someone who writes as one', () => {
    const standIn = { id: 136817688, is_bot: true, first_name: 'Channel' };
    const channel = { id: -5, type: 'channel', title: 'News' };
    expect(parse({ text: 'hi', from: standIn, sender_chat: channel })?.sender).toMatchObject({
      id: 'chat:-5',
      shared: true,
    });
  });
});

describe('what is dropped', () => {
  it.each([
    ['a message from a bot', { text: 'hi', from: { ...bob, is_bot: true } }],
    ["a linked channel's post", { text: 'hi', sender_chat: { id: -5 }, is_automatic_forward: true }],
    ['a member joining', { new_chat_members: [bob] }],
    ['a pin', { pinned_message: { ...base, text: 'hi' } }],
    ["another bot's command", marked('/stop@OtherBot', ['/stop@OtherBot', 'bot_command'])],
  ])('%s', (_, fields) => {
    expect(parse(fields)).toBeUndefined();
  });

  it('an edit', () => {
    expect(parseUpdate(bot, { update_id: 1, edited_message: { ...base, text: 'hi' } } as Update)).toBeUndefined();
  });
});

describe('a group message', () => {
  it.each([
    ['hello', marked('@GateBot hello', ['@GateBot', 'mention'])],
    ['hello', marked('@gatebot, hello', ['@gatebot', 'mention'])],
    ['🙂🙂 ask @bob', marked('🙂🙂 @GateBot ask @bob', ['@GateBot', 'mention'], ['@bob', 'mention'])],
    ['', marked('@GateBot', ['@GateBot', 'mention'])],
    ['hello', marked('@GateBot hello', ['@GateBot hello', 'bold'], ['@GateBot', 'mention'])],
    ['hello', marked('Gatehouse hello', ['Gatehouse', 'text_mention', { user: bot }])],
    ['/new topic', marked('/new@gatebot topic', ['/new@gatebot', 'bot_command'])],
    ['yes', { text: 'yes', reply_to_message: { ...base, from: bot, text: 'Sure?' } }],
    ['look', { photo: [], caption: '@GateBot look', caption_entities: [{ type: 'mention', offset: 0, length: 8 }] }],
  ])('is addressed, and reads %j: %j', (text, fields) => {
    expect(parse(fields)).toMatchObject({ addressed: true, text });
  });

  it.each([
    marked('@GateBot hello', ['@GateBot', 'code']),
    marked('@GateBot2 hello', ['@GateBot2', 'mention']),
    marked('Bob hello', ['Bob', 'text_mention', { user: bob }]),
    marked('/new', ['/new', 'bot_command']),
    { text: 'to another bot', reply_to_message: { ...base, from: { ...bot, id: 901 }, text: 'hi' } },
    { text: "in the bot's topic", reply_to_message: { ...base, from: bot, forum_topic_created: { name: 'Help' } } },
  ])('is not addressed, and is left as it is: $text', (fields) => {
    expect(parse(fields)).toMatchObject({ addressed: false, text: fields.text });
  });
});

describe('text', () => {
  it('of a command keeps its slash, in an ordinary message', () => {
    const message = parse({ chat: { id: 1, type: 'private' }, ...marked('/new topic', ['/new', 'bot_command']) });
    expect(message).toMatchObject({ text: '/new topic', addressed: true });
    expect(message).not.toHaveProperty('command');
  });

  it.each(['photo', 'voice'])('is empty for a %s alone', (kind) => {
    expect(parse({ [kind]: {} })).toMatchObject({ text: '', sentAt: 1_700_000_000_000 });
  });

  it.each([
    ['[Sticker: 👍]', { sticker: { emoji: '👍' } }],
    ['[Location: 0, 2.5]', { location: { latitude: 0, longitude: 2.5 } }],
    ['[Poll: Lunch?, yes, no]', { poll: { question: 'Lunch?', options: [{ text: 'yes' }, { text: 'no' }] } }],
  ])('says what else was sent: %s', (text, fields) => {
    expect(parse(fields)).toMatchObject({ text, attachments: undefined });
  });

  it('shows where a hidden link leads', () => {
    const link = { url: 'https://example.com/a' };
    const fields = marked('@GateBot read this page now', ['@GateBot', 'mention'], ['this page', 'text_link', link]);
    expect(parse(fields)?.text).toBe('read this page (https://example.com/a) now');
  });
});

describe('attachments', () => {
  const photo = [
    { file_id: 'large', width: 1280, file_size: 9 },
    { file_id: 'small', width: 90 },
  ];
  const largest = [{ name: 'photo.jpg', type: 'image/jpeg', size: 9, ref: 'large' }];

  it('hold the largest size of a photo', () => {
    expect(parse({ photo })?.attachments).toEqual(largest);
  });

  it('name what cannot be fetched', () => {
    expect(parse({ paid_media: {} })?.attachments).toEqual([{ name: 'paid media' }]);
  });

  it("hold someone's file that the bot is asked about in a group", () => {
    const reply_to_message = { ...base, from: bob, photo };
    expect(parse({ ...marked('@GateBot what?', ['@GateBot', 'mention']), reply_to_message })?.attachments).toEqual(
      largest,
    );
    expect(parse({ text: 'nice', reply_to_message })?.attachments).toBeUndefined();
  });
});

describe('context', () => {
  const replyingTo = (parent: object, more?: object) =>
    parse({ text: 'why?', reply_to_message: { ...base, from: bob, ...parent }, ...more })?.context;

  it("holds someone else's message that is replied to", () => {
    expect(replyingTo({ text: 'It is down' })).toBe('In reply to Bob: It is down');
    expect(replyingTo({ photo: [], caption: 'A graph' })).toBe('In reply to Bob: A graph');
  });

  it('holds only the quoted part, where there is one', () => {
    expect(replyingTo({ text: 'It is down' }, { quote: { text: 'down' } })).toBe('In reply to Bob: down');
    expect(parse({ text: 'why?', external_reply: {}, quote: { text: 'down' } })?.context).toMatch(/: down$/);
  });

  it("does not repeat the bot's own message", () => {
    expect(replyingTo({ from: bot, text: 'It is down' })).toBeUndefined();
  });

  it('is brief, and cuts no character', () => {
    expect(replyingTo({ text: `a${'🙂'.repeat(2000)}` })).toBe(`In reply to Bob: a${'🙂'.repeat(249)}…`);
  });
});
