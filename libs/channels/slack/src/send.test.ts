import { buffer } from 'node:stream/consumers';
import type { Channel, NativeStream, TaskCard } from '@gatehouse/core';
import {
  ChannelHarness,
  failureOf,
  type FakeSlack,
  outgoingFile,
  PlatformHarness,
  samplePng,
  startFakeSlack,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import slack from './index.js';

const CARD: TaskCard = { title: 'A task', rows: [{ id: 'a', title: 'Working on it…', status: 'in_progress' }] };
const signal = new AbortController().signal;

let fake: FakeSlack;
let harness: PlatformHarness;
let channel: Channel;
let stream: NativeStream;

beforeEach(async () => {
  fake = await startFakeSlack();
  harness = new PlatformHarness(slack, fake);
  channel = harness.channel;
  stream = channel.stream as NativeStream;
});
afterEach(() => harness.stop());

describe('a message', () => {
  it('goes into the thread with no previews, and with plain text for notifications', async () => {
    const reply = await harness.reply('**a** <!here>', { thread: 1, group: true });
    await channel.send(reply);
    expect(fake.callsOf('chat.postMessage')).toMatchObject([
      { thread_ts: reply.to.threadTs, text: 'a &lt;!here&gt;', unfurl_links: 'false', unfurl_media: 'false' },
    ]);
  });

  it('can be edited at full length, with a text of at most 3900 bytes, and no more than once a second', async () => {
    const reply = await harness.reply('short');
    const long = harness.part(reply.to, 'wörd '.repeat(1900));
    await channel.edit?.(await channel.send(reply), long);
    expect(harness.shownTexts()).toEqual([long.text]);
    expect(Buffer.byteLength(fake.callsOf('chat.update')[0]?.text ?? '')).toBeLessThanOrEqual(3900);
    expect(channel.editEveryMs?.(reply.to)).toBeGreaterThanOrEqual(1000);
  });

  it('goes whole as plain text, with its buttons, when Slack refuses its Markdown', async () => {
    const words = 'a & b '.repeat(1500).trim();
    const reply = await harness.reply(`**${words}**`);
    fake.interceptNext('chat.postMessage', 'invalid_blocks');
    await channel.send({ ...reply, buttons: [{ label: 'Approve', value: 'v', decision: 'approve' }] });
    expect(fake.shown(1)).toMatchObject([{ text: words.replaceAll('&', '&amp;'), buttons: [{ value: 'v' }] }]);
  });

  it.each([
    ['channel_not_found', 'rejected'],
    ['is_archived', 'rejected'],
    ['missing_scope', 'rejected'],
    ['internal_error', 'uncertain'],
    ['fatal_error', 'uncertain'],
    ['account_inactive', 'credentials'],
  ])('that meets %s is "%s"', async (code, kind) => {
    const reply = await harness.reply('an answer');
    fake.interceptNext('chat.postMessage', code);
    expect(await failureOf(channel.send(reply))).toMatchObject({ kind, message: expect.stringContaining(code) });
  });

  it('is found in a configured channel, beyond the first page', async () => {
    fake.api.workspace.pageSize = 1;
    const to = channel.addressOf?.('C00000003').address ?? {};
    const [first, second] = [harness.part(to, 'one'), harness.part(to, 'two')];
    const sent = await channel.send(first);
    await channel.send(second);
    expect(await channel.findSent?.(first, new Date())).toEqual(sent);
    expect(stream.supports(to)).toBe(false);
  });

  it('is public in a channel that is shared with another organisation', async () => {
    const events = fake.write({ thread: 2, group: true, text: 'hello' });
    const shared = await harness.receiveMessage(fake.pushEvents(events, { is_ext_shared_channel: true }));
    const own = await harness.hear({ thread: 1, group: true, text: 'hello' });
    expect([shared, own].map(({ replyTo }) => channel.isPublic?.(replyTo))).toEqual([true, false]);
  });
});

describe('a stream', () => {
  it('names its recipient, and sends the card before the text, always as chunks', async () => {
    const { to } = await harness.reply('-', { thread: 1, group: true });
    await stream.start(to, 'key', { text: 'a', card: CARD });
    const [{ chunks = '', ...params } = {}] = fake.callsOf('chat.startStream');
    expect(params).toMatchObject({
      task_display_mode: 'plan',
      recipient_user_id: fake.senderId(1),
      recipient_team_id: fake.bot.team,
    });
    expect(JSON.parse(chunks)).toEqual([
      { type: 'plan_update', title: 'A task' },
      { type: 'task_update', id: 'a', title: 'Working on it…', status: 'in_progress' },
      { type: 'markdown_text', text: 'a' },
    ]);
  });

  it('sends no live mention, in text, across chunks or in a card', async () => {
    const card: TaskCard = {
      title: '<!here>',
      rows: [{ id: 'a', title: '<@U1>', status: 'error', detail: '<!here>'.repeat(50) }],
    };
    const sent = await stream.start((await harness.reply('-')).to, 'key', { text: '<!channel> <', card });
    await stream.stop(sent, { text: '!channel>' });
    expect(JSON.stringify(fake.shown(1))).not.toMatch(/<[!@]/);
    expect(harness.shownTexts()[0]?.replaceAll('\u200b', '')).toBe('<!channel> <!channel>');
  });

  it.each([
    ['streaming_not_supported', { capability: 'stream', wholeConnection: true }],
    ['not_supported', { capability: 'stream', wholeConnection: true }],
    ['paid_only', { capability: 'stream', wholeConnection: true }],
    ['unknown_method', { capability: 'stream', wholeConnection: true }],
    ['method_not_supported_for_channel_type', { capability: 'stream' }],
    ['invalid_chunks', { capability: 'cards' }],
  ])('that meets %s lacks %j', async (code, details) => {
    const { to } = await harness.reply('-');
    fake.interceptNext('chat.startStream', code);
    const failure = await failureOf(stream.start(to, 'key', { text: 'a', card: CARD }));
    expect([failure.kind, failure.details]).toEqual(['unsupported', details]);
  });

  it('goes on after its card was refused', async () => {
    const sent = await stream.start((await harness.reply('-')).to, 'key', { text: 'a ' });
    fake.interceptNext('chat.appendStream', 'feature_not_enabled');
    const { details } = await failureOf(stream.append(sent, { text: 'b', card: CARD }));
    expect(details).toEqual({ capability: 'cards', wholeConnection: true });
    await stream.stop(sent, { text: 'b' });
    await stream.stop(sent, { text: '' });
    expect(harness.shownTexts()).toEqual(['a b']);
  });
});

it('gives a thread its title with its status', async () => {
  await channel.typing?.show((await harness.reply('-')).to, 'x'.repeat(300));
  expect(fake.api.workspace.sessionsIn(1)).toEqual([{ status: 'processing', title: `${'x'.repeat(199)}…` }]);
});

describe("a slash command's answer", () => {
  const ask = async (fields?: object) =>
    (await harness.receiveMessage(fake.command({ thread: 1, group: true, text: 'help' }, fields))).replyTo;

  it('reaches the sender alone: by its URL, and ephemerally once that is used up', async () => {
    const to = await ask();
    for (let count = 0; count < 6; count++) await channel.send(harness.part(to, 'help'));
    await channel.typing?.show(to, 'help');
    expect(fake.api.privateAnswers).toMatchObject(Array(6).fill({ user: fake.senderId(1), text: 'help' }));
    expect(fake.callsOf('chat.postEphemeral')).toHaveLength(1);
    expect(fake.shown(1)).toEqual([]);
    expect([stream.supports(to), channel.files?.takes(outgoingFile(samplePng()), to)]).toEqual([false, false]);
  });

  it('is never posted in the open when both fail', async () => {
    const to = await ask({ response_url: undefined });
    fake.interceptNext('chat.postEphemeral', 'channel_not_found');
    expect((await failureOf(channel.send(harness.part(to, 'help')))).kind).toBe('rejected');
    expect(fake.callsOf('chat.postMessage')).toEqual([]);
  });

  it('names the command in use', () => {
    const renamed = new ChannelHarness(slack, { ...fake, connection: { ...fake.connection, commandName: 'cc' } });
    expect([channel, renamed.channel].map((each) => each.commandPrefix?.())).toEqual(['/gatehouse ', '/cc ']);
  });
});

describe('a file', () => {
  it('is found after the answer to its sharing was lost', async () => {
    const reply = { ...(await harness.reply('-')), text: '', files: [outgoingFile(samplePng())] };
    fake.failSends('server-error', 'drop-answer');
    await failureOf(channel.send(reply));
    expect(await channel.findSent?.(reply, new Date())).toBeUndefined();
    await failureOf(channel.send(reply));
    expect(await channel.findSent?.(reply, new Date())).toEqual({ id: expect.stringMatching(/^F/) });
  });

  it('that came with only its id is looked up', async () => {
    const file = samplePng();
    const { attachments }: any = await harness.hear({ thread: 1, text: '', file });
    const body: any = await channel.download?.({ ref: { id: attachments[0].ref.id } }, signal);
    expect((await buffer(body)).equals(file.bytes)).toBe(true);
  });

  it('is not mistaken for the sign-in page', async () => {
    const { attachments }: any = await harness.hear({ thread: 1, text: '', file: samplePng() });
    fake.api.scopes.delete('files:read');
    expect((await failureOf(channel.download?.(attachments[0], signal))).message).toContain('files:read');
  });

  it('on any other host is not fetched, so the token stays with Slack', async () => {
    const fetched: unknown[] = [];
    const guarded = new ChannelHarness(slack, fake, { fetchFile: (request) => Promise.reject(fetched.push(request)) });
    const attachment = { ref: { url: 'https://files.slack.com.example/a' } };
    expect((await failureOf(guarded.channel.download?.(attachment, signal))).kind).toBe('rejected');
    expect(fetched).toEqual([]);
  });
});

describe('diagnose', () => {
  const diagnose = (env: object = {}) =>
    new ChannelHarness(slack, { ...fake, env: { ...fake.env, ...env } }).channel.diagnose?.();
  const faults = async (env?: object) => (await diagnose(env))?.findings.filter(({ level }) => level !== 'ok');

  it('names the bot and its workspace, and opens no socket', async () => {
    expect(await diagnose()).toMatchObject({
      botName: 'gatehouse',
      teamName: 'Example',
      findings: [{ level: 'ok', text: expect.stringContaining(fake.bot.team) }, { level: 'ok' }],
    });
    expect(fake.sockets.history).toEqual([]);
  });

  it('finds swapped tokens, and one of the wrong kind', async () => {
    const swapped = { SLACK_BOT_TOKEN: fake.env.SLACK_APP_TOKEN, SLACK_APP_TOKEN: fake.env.SLACK_BOT_TOKEN };
    expect(await faults(swapped)).toMatchObject([{ level: 'error', text: expect.stringContaining('swapped') }]);
    expect(await faults({ SLACK_BOT_TOKEN: 'xoxp-1' })).toMatchObject([{ text: expect.stringContaining('xoxb-') }]);
  });

  it('finds missing scopes, and says what each costs', async () => {
    for (const scope of ['chat:write', 'files:read']) fake.api.scopes.delete(scope);
    fake.interceptNext('apps.connections.open', 'missing_scope');
    expect(await faults()).toMatchObject([
      { level: 'error', text: expect.stringContaining('chat:write'), fix: expect.stringContaining('reinstall') },
      { level: 'warning', text: expect.stringContaining('attached files') },
      { level: 'error', fix: expect.stringContaining('connections:write') },
    ]);
  });

  it("quotes Slack on a refused token, and finds another app's token", async () => {
    expect(await faults({ SLACK_BOT_TOKEN: 'xoxb-wrong' })).toMatchObject([
      { text: expect.stringContaining('invalid_auth'), fix: expect.stringContaining('bot token') },
    ]);
    expect((await faults({ SLACK_APP_TOKEN: 'xapp-1-A0OTHER-1-x' }))?.[0]?.fix).toContain('one app');
  });
});
