import { DEFAULT_NOTICES } from '@gatehouse/core';
import { type FakeGitHub, type FakePlatform, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  type Files,
  MOCK,
  mockThread,
  openTo,
  PLATFORMS,
  pointAt,
  type ScriptedModel,
  type Service,
  startBot,
  startPlatform,
  startScriptedModel,
  tell,
  textsIn,
  textsUpTo,
} from './support/index.js';

const WRONG_TOKEN = '8000000001:a-token-that-telegram-refuses';

/** Each is a connection on both platforms, named `<type>-<variant>`, with a fake of its own. */
const VARIANTS: Record<string, (platform: FakePlatform) => object> = {
  a: () => ({}),
  'a-2': () => ({}),
  closed: () => ({ allowFrom: undefined }),
  named: (platform) => ({ allowFrom: [platform.senderId(1)] }),
  chatty: () => ({ requireMention: false }),
  quota: () => ({ quota: { messagesPerMinute: 2 } }),
  unset: ({ connection }) => ({ [connection.type === 'github' ? 'webhookSecretEnvVar' : 'botTokenEnvVar']: 'UNSET' }),
};

const platforms: Record<string, FakePlatform> = {};
const env: Record<string, string> = { WRONG_TOKEN };
let model: ScriptedModel;
let bot: Service;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  const files: Files = { 'agent.json': agentOn(model), 'gateways/tests.json': openTo(MOCK) };
  for (const type of PLATFORMS) {
    for (const [variant, keys] of Object.entries(VARIANTS)) {
      const platform = (platforms[`${type}-${variant}`] = await startPlatform(type));
      files[`gateways/${type}-${variant}.json`] = openTo(platform, keys(platform));
      Object.assign(env, platform.env);
    }
  }
  files['gateways/refused.json'] = openTo(await startPlatform('telegram'), { botTokenEnvVar: 'WRONG_TOKEN' });
  ({ bot, deployment } = await startBot(files, env));
  for (const [name, platform] of Object.entries(platforms)) pointAt(bot, platform, name);
});

describe.each(PLATFORMS)('on %s', (type) => {
  const on = (variant: string) => platforms[`${type}-${variant}`] as FakePlatform;

  it('a message that is delivered again is answered once', async () => {
    const delivery = on('a').say({ thread: 1, text: 'twice' });
    expect(await Promise.all([delivery.accepted(), delivery.accepted()])).toEqual([true, true]);
    await textsUpTo(on('a'), 1, 're twice');
    await deployment.wipeRedis();
    if (type === 'telegram') delivery.repeat();
    expect(await delivery.accepted()).toBe(true);

    await tell(on('a'), { thread: 1, text: 'once' });
    expect(await textsUpTo(on('a'), 1, 're once')).toEqual(['re twice', 're once']);
  });

  it('two connections share no ids, threads or replies', async () => {
    const twins = [on('a-2'), on('chatty')];
    for (const [index, platform] of twins.entries()) {
      await tell(platform, { thread: 1, text: `twin${index}` });
      expect(await textsUpTo(platform, 1, `re twin${index}`)).toEqual([`re twin${index}`]);
      expect(model.shownWith(`twin${index}`)).toHaveLength(1);
    }
  });

  it('the model is told who said what in a group', async () => {
    await tell(
      on('a'),
      { thread: 2, group: true, from: 1, text: 'g1' },
      { thread: 2, group: true, from: 2, text: 'g2' },
    );
    await textsUpTo(on('a'), 2, 're g2');
    expect(model.shownWith('g2')).toEqual([
      expect.stringMatching(/^user: (Person|User)1: [^]*g1$/),
      'assistant: re g1',
      expect.stringMatching(/^user: (Person|User)2: [^]*g2$/),
    ]);
  });

  it('nobody is let in by default, and the log has the line that would admit them', async () => {
    await tell(on('closed'), { thread: 1, from: 5, text: 'let me in' });
    await bot.prints(new RegExp(`gateways/${type}-closed\\.json.*"allowFrom": \\["${on('closed').senderId(5)}"]`));
    await deployment.settled();

    expect(on('closed').shown(1)).toMatchObject([{ text: expect.stringContaining('I do not know you') }]);
    expect(model.callsFor('let me in')).toEqual([]);
    expect(await deployment.count(`messages WHERE text = 'let me in'`)).toBe(0);
  });

  it('allowFrom admits those it names, and no stranger in their group', async () => {
    const group = { thread: 1, group: true };
    await tell(on('named'), { ...group, from: 2, text: 'stranger' }, { ...group, from: 1, text: 'friend' });
    expect(await textsUpTo(on('named'), 1, 're friend')).toEqual([
      expect.stringContaining('I do not know you'),
      're friend',
    ]);
    expect(model.shownWith('friend').join()).not.toContain('stranger');
  });

  it('talk in a group with no mention is neither answered nor stored, unless requireMention is off', async () => {
    const group = { thread: 3, group: true };
    await tell(on('a'), { ...group, mention: false, text: 'aside' }, { ...group, text: 'called' });
    await tell(on('chatty'), { ...group, mention: false, text: 'overheard' });

    expect(await textsUpTo(on('a'), 3, 're called')).toEqual(['re called']);
    expect(await deployment.count(`messages WHERE text = 'aside'`)).toBe(0);
    expect(await textsUpTo(on('chatty'), 3, 're overheard')).toEqual(['re overheard']);
  });

  it('a bare mention gets a notice', async () => {
    await tell(on('a'), { thread: 4, group: true, text: '' });
    expect(await textsUpTo(on('a'), 4, DEFAULT_NOTICES.empty)).toHaveLength(1);
  });

  it('a sender past the quota is told once, and costs others nothing', async () => {
    const group = { thread: 1, group: true };
    await tell(on('quota'), ...['n1', 'n2', 'n3', 'n4', 'n5'].map((text) => ({ ...group, from: 1, text })));
    await tell(on('quota'), { ...group, from: 2, text: 'other' });

    const texts = await textsUpTo(on('quota'), 1, 're other');
    expect(texts.toSorted()).toEqual([DEFAULT_NOTICES.overQuota, 're n1', 're n2', 're other']);
  });
});

describe("GitHub's webhook", () => {
  const github = (variant: string) => platforms[`github-${variant}`] as FakeGitHub;

  it('answers a bad signature with 401 and a bad body with 400, and stores neither', async () => {
    const { headers, body } = github('a').say({ thread: 5, text: 'forged' }).request;
    const post = async (text: string, sent: object) =>
      (await bot.post('/webhooks/github/github-a', text, sent as Record<string, string>)).status;
    const garbled = github('a').event('issue_comment', 'forged').request;

    expect(await post(`${body.toString()} `, headers)).toBe(401);
    expect(await post(body.toString(), { 'x-github-event': 'issue_comment' })).toBe(401);
    expect(await post(garbled.body.toString(), garbled.headers)).toBe(400);
    await deployment.stored();
    expect(await deployment.count(`messages WHERE text = 'forged'`)).toBe(0);
    expect(await deployment.count('set_aside_events')).toBe(0);
  });

  it("acknowledges other events and the bot's own comments, and answers neither", async () => {
    const platform = github('chatty');
    await tell(platform, { thread: 6, text: 'first' });
    const [own] = (await until(() => platform.shown(6).length > 0 && platform.shown(6))) as { id: string }[];
    expect(await platform.echo(own!.id).accepted()).toBe(true);
    expect(await platform.event('ping', { zen: 'Hello' }).accepted()).toBe(true);

    await tell(platform, { thread: 6, text: 'second' });
    expect(await textsUpTo(platform, 6, 're second')).toEqual(['re first', 're second']);
  });

  it('answers a review comment in its own thread', async () => {
    const root = github('a').say({ thread: 7, text: 'root', review: {} });
    await root.accepted();
    await github('a')
      .say({ thread: 7, text: 'leaf', review: { inReplyTo: root.commentId } })
      .accepted();
    await textsUpTo(github('a'), 7, 're leaf');

    const ours = github('a').repository.comments.filter(({ thread, user }) => thread === 7 && user === github('a').bot);
    expect(ours.map(({ inReplyTo }) => inReplyTo)).toEqual([root.commentId, root.commentId]);
    expect(model.shownWith('leaf')).toContain('assistant: re root');
  });

  it('is also at the bare path for the first connection by name', async () => {
    github('a').webhookUrl = `${bot.url}/webhooks/github`;
    await tell(github('a'), { thread: 8, text: 'bare' });
    expect(await textsUpTo(github('a'), 8, 're bare')).toEqual(['re bare']);
  });

  it.each(['/webhooks/github/nobody', '/webhooks/github/tests', '/webhooks/telegram', '/gateways/github-a/events'])(
    'is not at %s',
    async (path) => expect((await bot.post(path, {})).status).toBe(404),
  );
});

describe('mock', () => {
  it('acknowledges an event with its ids, and answers a repeated id once', async () => {
    const event = { id: 'e1', text: 'event', conversationID: 'c1' };
    await bot.post('/gateways/tests/events', event);
    const { status, headers, body } = await bot.post('/gateways/tests/events', event);
    const thread = mockThread(bot, 'tests', 'c1');
    await thread.say('next');

    expect([status, body]).toEqual([202, { accepted: 1, messages: [{ id: 'e1', threadId: 'c1' }] }]);
    expect([headers.get('x-gateway-name'), headers.get('x-thread-id')]).toEqual(['tests', 'c1']);
    expect(await thread.repliesUpTo('re next')).toEqual(['re event', 're next']);

    const { replies } = (await bot.get('/gateways/tests/replies?threadID=c1')).body;
    const later = await bot.get(`/gateways/tests/replies?threadID=c1&after=${replies[0].id}`);
    expect(later.body.replies).toEqual([replies[1]]);
  });
});

it('stops only the connections whose secret is unset or refused, and status says why', async () => {
  const unset = platforms['github-unset'] as FakePlatform;
  expect(await unset.say({ thread: 1, text: 'unheard' }).accepted()).toBe(false);
  await until(async () => (await deployment.count(`connection_states WHERE state = 'error'`)) === 3);
  const [{ connections }, { stdout }] = await Promise.all([deployment.status(), deployment.command('status')]);

  expect(connections.filter(({ state }: { state: string }) => state === 'error')).toMatchObject([
    { name: 'github-unset', lastError: expect.stringContaining('UNSET is not set') },
    { name: 'refused', lastError: expect.stringContaining('Check the bot token') },
    { name: 'telegram-unset', lastError: expect.stringContaining('UNSET is not set') },
  ]);
  expect(stdout).toMatch(/github-a +github +connected/);
  expect(stdout).toMatch(/telegram-unset +telegram +error .*UNSET is not set/);
  expect(textsIn(unset, 1)).toEqual([]);

  const { GITHUB_BOT_NAME: _, ...secrets } = env;
  const passwords = Object.values(deployment.servers.urls).map((url) => new URL(url).password);
  for (const secret of [...Object.values(secrets), ...passwords]) expect(bot.output + stdout).not.toContain(secret);
});
