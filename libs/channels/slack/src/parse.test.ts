import { describe, expect, it } from '@jest/globals';
import { addressOf } from './address.js';
import { parsePayload } from './parse.js';

const BOT = { user: 'UBOT', team: 'T1' };
const ROOT = '1700000000.000100';
const TS = '1700000009.000200';

const parse = (type: string, payload: object): any => parsePayload(BOT, type, payload)?.eventWith(new Map());
const message = (fields: object, outer: object = {}) =>
  parse('events_api', {
    team_id: 'T1',
    event: { type: 'message', channel: 'C1', user: 'U1', ts: TS, text: 'hi', ...fields },
    ...outer,
  });

describe('a message', () => {
  it('in a DM is of one conversation, and answered in the thread that asked', () => {
    const thread = { key: 'D1', isGroup: false };
    expect(message({ channel: 'D1' })).toMatchObject({ thread, replyTo: { threadTs: TS }, sentAt: 1700000009000 });
    expect(message({ channel: 'D1', thread_ts: ROOT })).toMatchObject({ thread, replyTo: { threadTs: ROOT } });
  });

  it.each([
    [{}, false, TS],
    [{ text: '<@UBOT> hi' }, true, TS],
    [{ text: '&lt;@UBOT&gt; hi' }, false, TS],
    [{ text: '<@UBOT2> hi' }, false, TS],
    [{ thread_ts: TS }, false, TS],
    [{ thread_ts: ROOT }, 'ifJoined', ROOT],
    [{ thread_ts: ROOT, subtype: 'thread_broadcast' }, 'ifJoined', ROOT],
    [{ thread_ts: ROOT, parent_user_id: 'UBOT' }, true, ROOT],
  ])('in a channel with %j is addressed: %s', (fields, addressed, root) => {
    expect(message(fields)).toMatchObject({ addressed, thread: { key: `C1:${root}`, isGroup: true } });
  });

  it.each([
    { subtype: 'message_changed', message: { text: 'hi', attachments: [{ title: 'A preview' }] } },
    { subtype: 'message_deleted' },
    { subtype: 'channel_join' },
    { bot_id: 'B1' },
    { user: 'UBOT' },
    { user: 'USLACKBOT' },
  ])('with %j starts no turn', (fields) => {
    expect(message({ channel: 'D1', ...fields })).toBeUndefined();
  });

  it('for another workspace is dropped, unless it is in a channel that is shared with ours', () => {
    expect(message({}, { team_id: 'T2', authorizations: [{ team_id: 'T2' }] })).toBeUndefined();
    const outer = { team_id: 'T2', authorizations: [{ team_id: 'T1' }], is_ext_shared_channel: true };
    expect(message({ user_team: 'T2', team: 'T1' }, outer)).toMatchObject({
      sender: { vouched: ['team:t2'] },
      replyTo: { team: 'T2', shared: true },
    });
    expect(message({}, outer).sender.vouched).toBeUndefined();
  });

  it.each([
    ['<@UBOT>', ''],
    ['<@UBOT|bot>: a &amp;lt; b &gt; c', 'a &lt; b > c'],
    ['tell <@UBOT> this', 'tell this'],
    ['<!here> <!subteam^S1|@ops> <#C2|general> <@U2>', '@here @ops #general @U2'],
    ['<https://a.example/?b&amp;c> <https://a.example|docs>', 'https://a.example/?b&c [docs](https://a.example)'],
    ['<http://a.example|a.example> <mailto:a@b.example|a@b.example>', 'a.example a@b.example'],
  ])('%j reads as %j', (text, expected) => {
    expect(message({ text }).text).toBe(expected);
  });

  it('names each file, and can fetch only those that Slack keeps', () => {
    const url_private = 'https://files.slack.com/files-pri/T1-F1/a.png';
    const files = [
      { id: 'F1', name: 'a.png', mimetype: 'image/png', size: 3, url_private },
      { id: 'F2', name: 'Plan', mode: 'external', url_private: 'https://docs.example/1' },
      { id: 'F3', file_access: 'check_file_info' },
      null,
    ];
    expect(message({ subtype: 'file_share', text: undefined, files }).attachments).toEqual([
      { name: 'a.png', type: 'image/png', size: 3, ref: { id: 'F1', url: url_private } },
      { name: 'Plan' },
      { ref: { id: 'F3' } },
      {},
    ]);
  });

  it('brings a forwarded message as context', () => {
    const attachments = [{ is_share: true, author_name: 'Person 2', text: 'a &amp; b' }, { text: 'a preview' }];
    expect(message({ attachments }).context).toBe('Forwarded from Person 2: a & b');
  });
});

describe('a slash command', () => {
  const command = (fields: object) =>
    parse('slash_commands', { team_id: 'T1', channel_id: 'D1', user_id: 'U1', trigger_id: '1.2', ...fields });

  it("is a command in the DM's conversation, answered privately", () => {
    expect(command({ text: ' link AB23CD' })).toMatchObject({
      text: 'link AB23CD',
      command: true,
      addressed: true,
      thread: message({ channel: 'D1' }).thread,
      replyTo: { private: true, user: 'U1' },
    });
  });

  it('asks for help when it has no verb', () => expect(command({ text: '' }).text).toBe('help'));
  it('of another workspace is dropped', () => expect(command({ team_id: 'T2' })).toBeUndefined());
});

describe('a press', () => {
  const press = (action: object) =>
    parse('interactive', {
      type: 'block_actions',
      user: { id: 'U1' },
      channel: { id: 'C1' },
      container: { message_ts: TS },
      actions: [{ action_id: 'decide:0', action_ts: TS, value: 'v', ...action }],
    });

  it('on a request that was sent to a channel is of that conversation, and answered under the request', () => {
    expect(press({})).toMatchObject({ kind: 'press', thread: addressOf('C1').thread, replyTo: { threadTs: TS } });
  });

  it("on a card's link is nothing", () => expect(press({ action_id: 'open', value: undefined })).toBeUndefined());
});
