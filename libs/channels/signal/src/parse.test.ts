import { describe, expect, it } from '@jest/globals';
import { parseEvent } from './parse.js';

const SELF = { number: '+15550100', uuid: 'own-id', noteToSelf: false };
const FROM_SELF = { sourceUuid: SELF.uuid, sourceNumber: SELF.number };
const groupInfo = { groupId: 'Zw==' };

const parse = (envelope: object, self = SELF) =>
  parseEvent(self, JSON.stringify({ envelope: { sourceUuid: 'their-id', timestamp: 5, ...envelope } }))?.message;

describe('a message', () => {
  it('is known by account, sender and time, and its sender also by a number that is not hidden', () => {
    expect(parse({ sourceNumber: '+15550123', dataMessage: { message: 'hi' } })).toMatchObject({
      platformId: '+15550100:their-id:5',
      sentAt: 5,
      sender: { id: 'their-id', aliases: ['+15550123'] },
    });
    expect(parse({ sourceNumber: null, sourceName: '+15550123', dataMessage: { message: 'hi' } })?.sender).toEqual({
      id: 'their-id',
      name: '+15550123',
    });
  });

  it.each([{ uuid: SELF.uuid }, { number: SELF.number }])('is addressed by a mention of %j', (us) => {
    const mentions = [
      { ...us, start: 3, length: 1 },
      { uuid: 'x', number: '+15550123', start: 9, length: 1 },
    ];
    const message = parse({ dataMessage: { groupInfo, mentions, message: '🙂 \uFFFC ask \uFFFC now\uFFFC' } });
    expect(message).toMatchObject({ addressed: true, text: '🙂 ask @+15550123 now' });
  });

  it('is addressed by a quote of us, and carries any quote as context', () => {
    const quoting = (authorUuid: string) =>
      parse({ dataMessage: { groupInfo, message: 'why?', quote: { id: 1, authorUuid, text: 'It is so' } } });
    expect(quoting(SELF.uuid)).toMatchObject({ addressed: true, context: 'In reply to: It is so' });
    expect(quoting('x')).toMatchObject({ addressed: false });
  });

  it('may be a bare mention', () => {
    const mentions = [{ uuid: SELF.uuid, start: 0, length: 1 }];
    expect(parse({ dataMessage: { groupInfo, mentions, message: '\uFFFC' } })).toMatchObject({ text: '' });
  });

  it.each([
    [{ sticker: { packId: 'p', stickerId: 1 } }, '[A sticker]'],
    [{ contacts: [{ phone: [{ value: '+15550123' }] }] }, '[A contact card, +15550123]'],
    [{ pollCreate: { question: 'When?', options: ['Now', 'Later'] } }, '[A poll: When? (Now / Later)]'],
  ])('says what %j was', (dataMessage, text) => {
    expect(parse({ dataMessage })?.text).toBe(text);
  });
});

it.each([
  { receiptMessage: { isRead: true } },
  { typingMessage: { action: 'STARTED' } },
  { editMessage: { dataMessage: { message: 'changed' } } },
  { storyMessage: {} },
  { dataMessage: { message: null, groupInfo: { ...groupInfo, type: 'UPDATE' } } },
  { dataMessage: { message: null, remoteDelete: { timestamp: 1 } } },
  { ...FROM_SELF, dataMessage: { message: 'our own' } },
])('makes nothing of %j', (envelope) => {
  expect(parse(envelope, { ...SELF, noteToSelf: true })).toBeUndefined();
});

describe('a note to self', () => {
  const sent = (to: object, from: object = FROM_SELF) => ({
    ...from,
    syncMessage: { sentMessage: { message: 'note', ...to } },
  });
  const toSelf = { destinationNumber: SELF.number };
  const listening = { ...SELF, noteToSelf: true };

  it('is heard only with noteToSelf', () => {
    expect(parse(sent(toSelf))).toBeUndefined();
    expect(parse(sent(toSelf), listening)).toMatchObject({
      text: 'note',
      addressed: true,
      sender: { id: SELF.uuid, aliases: [SELF.number] },
      replyTo: { recipient: SELF.uuid, isNoteToSelf: true },
    });
  });

  it('is not what the owner writes to others, nor what others call one', () => {
    expect(parse(sent({ destinationNumber: '+15550123' }), listening)).toBeUndefined();
    expect(parse(sent({ ...toSelf, groupInfo }), listening)).toBeUndefined();
    expect(parse(sent(toSelf, {}), listening)).toBeUndefined();
  });
});

it("dates a message by Signal's server, and not by its sender's clock", () => {
  const envelope = {
    sourceNumber: '+15550111',
    timestamp: 1000,
    serverReceivedTimestamp: 5000,
    dataMessage: { timestamp: 1000, message: 'hi' },
  };
  expect(parseEvent({ number: '+15550100', noteToSelf: false }, JSON.stringify({ envelope }))?.message.sentAt).toBe(
    5000,
  );
});
