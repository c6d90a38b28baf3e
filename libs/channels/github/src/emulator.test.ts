import { ChannelHarness, type FakeCall, startFakeServer, until } from '@gatehouse/testing';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { createEmulator, type Emulator } from 'emulate';
import github from './index.js';

const SECRET = 'a-secret-for-the-emulator';

describe('against an emulator that we did not write', () => {
  const posted: FakeCall[] = [];
  let bot: Awaited<ReturnType<typeof startFakeServer>>;
  let emulator: Emulator;

  const post = (login: string, path: string, body: object) =>
    fetch(`${emulator.url}/repos/ada/widgets${path}`, {
      method: 'POST',
      headers: { authorization: `Bearer token-of-${login}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });

  function connect(credentials: Record<string, string>) {
    const env = { ...credentials, webhookSecret: SECRET, botName: 'gatebot' };
    const keys = Object.fromEntries(Object.keys(env).map((id) => [`${id}EnvVar`, id]));
    const connection = { ...keys, apiBaseUrl: emulator.url };
    return new ChannelHarness(github, { connection, env }, { wantsVouching: () => true });
  }

  async function hear(harness: ChannelHarness, login: string, text: string) {
    await post(login, '/issues/1/comments', { body: `@gatebot ${text}` });
    const { url, headers, body } = await until(() => posted.find((call) => call.body.includes(text)));
    const request = { url: url.href, headers, body: Buffer.from(body) };
    return harness.receiveMessage({ request, accepted: async () => true, repeat() {} });
  }

  beforeAll(async () => {
    bot = await startFakeServer((call, response) => void response.end(String(posted.push(call))));
    const app = {
      app_id: 12_345,
      slug: 'gatebot',
      name: 'Gatebot',
      permissions: { issues: 'write', pull_requests: 'write', metadata: 'read' },
      events: ['issue_comment', 'pull_request_review_comment'],
      webhook_url: bot.url,
      webhook_secret: SECRET,
      installations: [{ installation_id: 100, account: 'ada', repository_selection: 'all' }],
    };
    emulator = await createEmulator({
      service: 'github',
      port: 0,
      seed: {
        tokens: {
          'token-of-ada': { login: 'ada', scopes: ['repo'] },
          'token-of-bob': { login: 'bob', scopes: ['repo'] },
        },
        github: {
          users: [{ login: 'ada' }, { login: 'bob' }],
          repos: [{ owner: 'ada', name: 'widgets' }],
          apps: [app],
        },
      },
    });
    await post('ada', '/issues', { title: 'Nightly build fails' });
  });

  afterAll(() => Promise.all([emulator.close(), bot.close()]));

  it('as an App, hears a collaborator and a stranger, replies, edits and finds the reply', async () => {
    const harness = connect({ appId: '12345', privateKey: emulator.generatedSecrets[0]!.value });
    const { channel } = harness;
    const { botName, findings } = await channel.diagnose!();
    expect([botName, findings.filter(({ level }) => level === 'error')]).toEqual(['@gatebot', []]);

    const question = await hear(harness, 'ada', 'from the owner');
    expect(question.sender.vouched).toEqual(['collaborators']);
    expect(channel.isPublic!(question.replyTo)).toBe(true);
    expect((await hear(harness, 'bob', 'from a stranger')).sender.vouched).toBeUndefined();

    const reply = harness.part(question.replyTo, 'Hello');
    const sent = await channel.send(reply);
    await channel.edit!(sent, { ...reply, text: 'Edited' });
    expect(await channel.findSent!(reply, new Date())).toEqual(sent);
    await channel.send(harness.part(channel.addressOf!('ada/widgets#1').address, 'Unasked'));
    expect(harness.logs).toEqual([]);
  });
});
