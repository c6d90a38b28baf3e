import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { openNetwork } from '@gatehouse/http';
import { ChannelHarness, failureOf, outgoingFile, samplePng, startFakeSlack, until } from '@gatehouse/testing';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { LogLevel, SocketModeClient } from '@slack/socket-mode';
import { createEmulator } from 'emulate';
import { Directory } from './directory.js';
import slack from './index.js';
import { webApiOf } from './transport.js';

describe('the Web API calls, against an emulator that we did not write', () => {
  const TOKEN = 'xoxb-emulated';
  const GENERAL = 'C000000001';
  let emulator: any;
  let harness: ChannelHarness;
  let api: any;

  beforeAll(async () => {
    const seed = { slack: { tokens: [{ token: TOKEN, type: 'bot', user: 'admin' }] } };
    emulator = await createEmulator({ service: 'slack', port: 0, hostname: '127.0.0.1', seed });
    const settings = { apiBaseUrl: `${emulator.url}/api`, commandName: 'gatehouse' };
    harness = new ChannelHarness(slack, { connection: { ...settings, botTokenEnvVar: 'TOKEN' }, env: { TOKEN } });
    api = webApiOf({ http: openNetwork.http, settings }, () => TOKEN);
  });
  afterAll(() => emulator.close());

  async function newThread() {
    const { ts } = await api('chat.postMessage', { channel: GENERAL, text: 'a question' });
    const replies = async () => (await api('conversations.replies', { channel: GENERAL, ts })).messages.slice(1);
    return { to: { channel: GENERAL, threadTs: ts }, replies };
  }

  it('post in a thread, find the post by its key, and remove its buttons', async () => {
    const { channel } = harness;
    const { to, replies } = await newThread();
    const message = harness.part(to, '**May I?**');
    await channel.probe?.();
    expect(await channel.findSent?.(message, new Date())).toBeUndefined();
    const sent = await channel.send({ ...message, buttons: [{ label: 'Approve', value: 'v', decision: 'approve' }] });
    expect(await replies()).toMatchObject([{ text: 'May I?', blocks: [{ text: '**May I?**' }, { type: 'actions' }] }]);
    expect(await channel.findSent?.(message, new Date())).toEqual(sent);

    await channel.edit?.(sent, harness.part(to, 'Approved'));
    expect(await replies()).toMatchObject([{ blocks: [{ type: 'markdown', text: 'Approved' }] }]);
  });

  it('share a file in a thread, find it, and download it', async () => {
    const { to, replies } = await newThread();
    const file = samplePng();
    const message = { to, key: 'file-1', text: '', files: [outgoingFile(file)] };
    const sent = await harness.channel.send(message);
    expect(await replies()).toMatchObject([{ files: [{ id: sent.id, name: file.name }] }]);
    expect(await harness.channel.findSent?.(message, new Date())).toEqual(sent);
    const body: any = await harness.channel.download?.({ ref: { id: sent.id } }, new AbortController().signal);
    expect((await buffer(body)).equals(file.bytes)).toBe(true);
  });

  it('answer privately, look up names, and call an unknown channel "rejected"', async () => {
    const { channel } = harness;
    const user = 'U000000001';
    await channel.send(harness.part({ channel: GENERAL, user, private: true }, 'help'));
    const directory = new Directory({ api, log: console } as any);
    await until(async () => (await directory.lookUp([user, GENERAL])).size === 2);
    expect(Object.fromEntries(await directory.lookUp([user, GENERAL]))).toMatchObject({
      [user]: { name: 'admin', team: 'T000000001' },
      [GENERAL]: { name: 'general' },
    });
    expect((await failureOf(channel.send(harness.part({ channel: 'C404' }, 'hello')))).kind).toBe('rejected');
  });
});

it("serves Slack's own Socket Mode client from the fake: events, commands, acknowledgements and a rotation", async () => {
  const fake = await startFakeSlack();
  const client = new SocketModeClient({
    appToken: fake.env.SLACK_APP_TOKEN,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl: `${fake.connection.apiBaseUrl}/` },
  });
  const heard: unknown[] = [];
  client.on('slack_event', ({ ack, type, body }) => {
    heard.push([type, body.event?.type ?? body.command]);
    void ack();
  });
  try {
    await client.start();
    expect(await fake.say({ thread: 1, group: true, text: 'hello' }).accepted()).toBe(true);
    const reconnected = once(client as any, 'connected');
    fake.sockets.disconnect('refresh_requested');
    await reconnected;
    expect(await fake.command({ thread: 1, text: 'help' }).accepted()).toBe(true);
    expect(heard).toEqual([
      ['events_api', 'message'],
      ['events_api', 'app_mention'],
      ['slash_commands', '/gatehouse'],
    ]);
  } finally {
    await client.disconnect();
    await fake.close();
  }
});
