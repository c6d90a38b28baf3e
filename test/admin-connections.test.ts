import {
  type FakeSlack,
  sendJson,
  startFakeServer,
  startFakeSlack,
  startFakeTelegram,
  until,
} from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { Kvm } from '@nats-io/kv';
import {
  type AdminClient,
  type AdministeredBot,
  closedAtEnd,
  type Deployment,
  dumpOf,
  jsonOf,
  SEALING_KEY,
  startAdministeredBot,
  tell,
  textsUpTo,
  toolFile,
} from './support/index.js';

let started: AdministeredBot;

beforeAll(async () => {
  started = await startAdministeredBot({ 'gateways/mock.json': { type: 'mock' }, ...toolFile('look') });
});

const bucketOf = async (deployment: Deployment) => new Kvm((await deployment.bus()).nats).open('gatehouse-credentials');
const keyOf = (name: string) => Buffer.from(name).toString('base64url');
const isSealed = async (name: string) =>
  (await (await bucketOf(started.deployment)).get(keyOf(name)))?.operation === 'PUT';
const connected = (client: AdminClient, name: string) =>
  until(async () => (await client.ok('GET', `connections/${name}`)).state === 'connected');

async function telegramBody(name: string, settings: object = {}) {
  const telegram = await closedAtEnd(startFakeTelegram());
  const { apiBaseUrl } = telegram.connection;
  const credentials = { botToken: telegram.env.TELEGRAM_BOT_TOKEN! };
  return {
    telegram,
    body: { name, type: 'telegram', settings: { apiBaseUrl, pacing: false, ...settings }, credentials },
  };
}

const slackBody = (name: string, { connection, env }: FakeSlack) => ({
  name,
  type: 'slack',
  settings: { apiBaseUrl: connection.apiBaseUrl, pacing: false, liveReplies: false },
  credentials: { botToken: env.SLACK_BOT_TOKEN, appToken: env.SLACK_APP_TOKEN },
});

it('describes each type well enough to draw its form', async () => {
  const types = await started.owner.list('/channel-types');
  const slack = types.find(({ type }) => type === 'slack');
  expect(types.map(({ type }) => type)).not.toContain('mock');
  expect(slack.credentials[0]).toMatchObject({ id: 'botToken', secret: true, required: true, expectedPrefix: 'xoxb-' });
  expect(slack.settings.properties).toMatchObject({
    commandName: { default: 'gatehouse' },
    allowFrom: { type: 'array' },
  });
  expect(slack).toMatchObject({ capabilities: { streaming: true }, app: { profile: { properties: { appName: {} } } } });
  expect(Object.keys(Object.assign({}, ...types.map(({ settings }) => settings.properties))).join()).not.toMatch(
    /EnvVar|File\b/,
  );
});

it("shows the folder's connections, and changes none", async () => {
  const { owner } = started;
  expect(await owner.ok('GET', 'connections/mock')).toMatchObject({ type: 'mock', readOnly: true });
  expect((await owner.call('PATCH', 'connections/mock', {})).status).toBe(409);
  expect((await owner.call('DELETE', 'connections/mock')).status).toBe(409);
  expect(
    (await owner.call('POST', 'connections', { name: 'mock', type: 'http', credentials: { secret: 's' } })).status,
  ).toBe(409);
  expect((await owner.call('PUT', 'agent', { settings: {} })).status).toBe(409);
});

it('connects with no restart on another replica, links by code, and keeps links and threads over a disconnect', async () => {
  const { deployment, model } = started;
  const owner = started.owner.on(await deployment.run('api'));
  const { telegram, body } = await telegramBody('tg');
  const made = await owner.ok('POST', 'connections', {
    ...body,
    credentials: { botToken: ` ${body.credentials.botToken}\n`, other: 'x' },
  });
  expect(made).toMatchObject({
    botName: `@${telegram.bot.username}`,
    readOnly: false,
    storedCredentials: ['botToken'],
  });
  await connected(owner, 'tg');

  const member = await owner.invite('member');
  const stale = await member.ok('POST', 'link-codes', {});
  const { ways } = await member.ok('POST', 'link-codes', { provider: 'telegram' });
  await tell(
    telegram,
    { thread: 2, from: 2, text: `/link ${stale.code}` },
    { thread: 1, text: ways[0].send },
    { thread: 1, text: 'before' },
  );
  await textsUpTo(telegram, 1, 're before');
  await until(() => telegram.shown(2)[0]?.text.includes('does not work'));
  expect(await member.list('links')).toMatchObject([{ userId: member.userId, provider: 'telegram', method: 'code' }]);
  const seen = await member.ok('GET', 'connections/tg');
  expect([seen.linkedMemberCount, seen.settings]).toEqual([1, undefined]);
  expect(seen).toMatchObject({
    state: 'connected',
    connectedAt: expect.any(String),
    streamingAvailable: expect.any(Boolean),
  });

  await owner.ok('DELETE', 'connections/tg');
  await until(() => !telegram.isPolled());
  expect(await isSealed('tg')).toBe(false);
  await owner.ok('POST', 'connections', body);
  await tell(telegram, { thread: 1, text: 'after' });
  await textsUpTo(telegram, 1, 're after');
  expect(model.shownWith('after')).toContain('assistant: re before');

  const [{ realm }] = await member.list('links');
  const { code } = await member.ok('POST', 'link-codes', {});
  expect((await (await owner.invite('member')).call('DELETE', `members/${member.userId}/links/${realm}`)).status).toBe(
    403,
  );
  await member.ok('DELETE', `members/${member.userId}/links/${realm}`);
  await tell(telegram, { thread: 1, text: `/link ${code}` });
  await until(() => telegram.shown(1).at(-1)?.text.includes('does not work'));
  expect(await member.list('links')).toEqual([]);
  await owner.ok('DELETE', 'connections/tg');
});

it("stores no credential that the platform refuses, and gives the platform's own error", async () => {
  const { owner } = started;
  const slack = await closedAtEnd(startFakeSlack());
  const body = slackBody('refused', slack);
  const withToken = (botToken: string) => ({ ...body, credentials: { ...body.credentials, botToken } });
  const misplaced = await owner.call('POST', 'connections', withToken('xapp-1'));
  expect([misplaced.status, misplaced.body.faults[0].key]).toEqual([400, 'credentials.botToken']);
  expect(slack.api.calls).toEqual([]);

  const refused = await owner.call('POST', 'connections', withToken('xoxb-wrong'));
  expect([refused.status, refused.body.error]).toEqual([422, expect.stringContaining('invalid_auth')]);
  expect((await owner.call('GET', 'connections/refused')).status).toBe(404);
  expect(await isSealed('refused')).toBe(false);

  await owner.ok('POST', 'connections', body);
  expect((await owner.call('PATCH', 'connections/refused', { credentials: { botToken: 'xoxb-wrong' } })).status).toBe(
    422,
  );
  const settings = { ...body.settings, allowFrom: [slack.senderId(1)] };
  await owner.ok('PATCH', 'connections/refused', { settings, credentials: { botToken: '' } });
  await connected(owner, 'refused');
  await tell(slack, { thread: 1, text: 'still works' });
  await until(() => slack.shown(1).some(({ text }) => text.includes('re still works')));
  await owner.ok('DELETE', 'connections/refused');
});

it('sends no stored credential to a changed URL', async () => {
  const { owner } = started;
  const [{ body }, moved] = [await telegramBody('moving'), await telegramBody('moving')];
  await owner.ok('POST', 'connections', body);
  const { status, body: answer } = await owner.call('PATCH', 'connections/moving', { settings: moved.body.settings });
  expect([status, answer.faults[0].key]).toEqual([400, 'credentials.botToken']);
  expect(moved.telegram.callsOf('getMe')).toEqual([]);
  await owner.ok('PATCH', 'connections/moving', { settings: moved.body.settings, credentials: body.credentials });
  await until(() => moved.telegram.isPolled());
  await owner.ok('DELETE', 'connections/moving');
});

it('shows a transcript with authors, tool output and provenance, and writes into its thread', async () => {
  const { owner, model } = started;
  const slack = await closedAtEnd(startFakeSlack());
  const body = slackBody('talk', slack);
  await owner.ok('POST', 'connections', { ...body, settings: { ...body.settings, allowFrom: [slack.senderId(1)] } });
  await connected(owner, 'talk');
  const shows = (text: string) => until(() => slack.shown(1).some((each) => each.text.includes(text)));
  model.on('Person 1: look it up', { toolCalls: [{ name: 'look', arguments: { amount: 7 } }] }, 'seven');
  await tell(slack, { thread: 1, group: true, text: 'look it up' });
  await shows('seven');

  const ada = await owner.invite('member', { name: 'Ada' });
  const path = `conversations/${(await ada.conversationTitled('look it up')).id}/messages`;
  const aside = { text: 'only for you', toAgent: false, idempotencyKey: 'once' };
  expect(await ada.ok('POST', path, aside)).toEqual(await ada.ok('POST', path, aside));
  model.on('Ada: and for the agent', 'heard you');
  await ada.ok('POST', path, { text: 'and for the agent' });
  await shows('heard you');
  expect(slack.shown(1).map(({ text }) => text)).toEqual([
    'seven',
    expect.stringMatching(/\*Ada\*+: only for you/),
    expect.stringMatching(/\*Ada\*+: and for the agent/),
    'heard you',
  ]);

  const { items: written, next } = await ada.ok('GET', `${path}?limit=2`);
  const [asked] = await ada.list(`${path}?after=${next}`);
  expect(written.map(({ author, metadata, turn }: any) => [author.userId, metadata, turn?.state])).toEqual([
    [ada.userId, {}, 'answered'],
    [ada.userId, {}, undefined],
  ]);
  const ts = expect.stringMatching(/^\d+\.\d+$/);
  expect(asked.metadata.chat).toEqual({
    provider: 'slack',
    teamId: slack.bot.team,
    channelId: expect.stringMatching(/^C\w+$/),
    threadId: ts,
    messageId: ts,
    userId: slack.senderId(1),
    userLabel: asked.author.name,
  });
  expect(asked.turn.steps).toMatchObject([
    { toolCalls: [{ name: 'look' }] },
    { role: 'tool', text: 'did look 7' },
    { text: 'seven' },
  ]);
  expect(asked.deliveries).toMatchObject([{ kind: 'reply', text: 'seven' }]);

  await owner.ok('DELETE', 'connections/talk');
  expect((await ada.call('POST', path, { text: 'too late' })).status).toBe(409);
});

describe("the platform's app", () => {
  it('is created, completed and customised, with one rotation at a time on all replicas', async () => {
    const { owner, deployment } = started;
    const slack = await closedAtEnd(startFakeSlack());
    const { settings, credentials } = slackBody('made', slack);
    const path = 'connections/made/app';
    const create = (configRefreshToken: string, profile: object) =>
      owner.call('POST', path, { type: 'slack', settings, credentials: { configRefreshToken }, profile });
    expect((await create('xoxe-wrong', {})).body.error).toContain('invalid_refresh_token');
    expect(await isSealed('made')).toBe(false);
    expect((await create(slack.api.apps.refreshToken, { appName: 'x'.repeat(36) })).status).toBe(400);
    // This try uses up the token, so the next can only work with the one that was kept.
    expect((await create(slack.api.apps.refreshToken, { botDisplayName: '<>' })).body.error).toContain(
      'invalid_manifest',
    );
    const { body: made } = await create('', { appName: 'Helper', command: 'helper' });
    expect(made.steps.map(({ id }: any) => id)).toEqual(['appToken', 'install']);
    expect((await create('', {})).status).toBe(409);

    expect(await owner.ok('PATCH', 'connections/made', { credentials })).toMatchObject({
      canManageApp: true,
      settings: { commandName: 'helper' },
    });
    const other = owner.on(await deployment.run('api'));
    await Promise.all([
      owner.ok('PATCH', path, { profile: { description: 'Helps' } }),
      other.ok('PATCH', path, { profile: { command: 'ask' } }),
      owner.ok('GET', path),
      other.ok('GET', path),
    ]);
    expect((await owner.ok('GET', path)).profile).toMatchObject({
      appName: 'Helper',
      description: 'Helps',
      command: 'ask',
    });
    expect((await owner.ok('POST', 'link-codes', { provider: 'slack' })).ways[0].send).toMatch(/^\/ask link \w{6}$/);
    await connected(owner, 'made');
    await owner.ok('DELETE', 'connections/made');
  });

  it('has a link that opens its form, filled in', async () => {
    const { url } = await started.owner.ok(
      'GET',
      `/channel-types/slack/setup-link?profile=${encodeURIComponent('{"appName":"Helper"}')}`,
    );
    expect(JSON.parse(new URL(url).searchParams.get('manifest_json')!).display_information.name).toBe('Helper');
  });
});

it('lets marked credentials into no answer, log, export, dump, error or stream', async () => {
  const { owner, deployment, bot } = started;
  const texts: string[] = [];
  const attempt = async (client: AdminClient, ...call: [string, string, object?]) => {
    const { text, status } = await client.call(...call);
    texts.push(text);
    return status;
  };
  const quoting = await closedAtEnd(
    startFakeServer(({ url }, response) =>
      sendJson(response, 400, { ok: false, error_code: 400, description: `No ${url.pathname}` }),
    ),
  );
  const slack = await closedAtEnd(startFakeSlack());
  const body = slackBody('marked', slack);
  const acme = await owner.makeWorkspace('acme');
  const model = { provider: 'openai-compatible', baseUrl: quoting.url, name: 'm' };
  const statuses = [
    await attempt(owner, 'POST', 'connections', {
      ...body,
      credentials: { ...body.credentials, configRefreshToken: 'xoxe-MARKED-1' },
    }),
    await attempt(owner, 'GET', 'connections/marked/app'),
    await attempt(owner, 'POST', 'connections', {
      name: 'q',
      type: 'telegram',
      settings: { apiBaseUrl: quoting.url },
      credentials: { botToken: '1:MARKED-2' },
    }),
    await attempt(owner, 'PATCH', 'connections/marked', {
      credentials: { botToken: 'MARKED-3' },
      settings: { commandName: 'MARKED-4' },
    }),
    await attempt(acme, 'PUT', 'agent', { settings: { model }, modelKey: 'MARKED-5-key' }),
  ];
  expect(statuses).toEqual([200, 422, 422, 400, 200]);
  const thread = await acme.connectProgram('app', 'MARKED-6-secret');
  await thread.say('hello');
  await thread.nth('notice');
  // Its answer goes to a URL that anyone may post to.
  await connected(owner, 'marked');
  await slack.command({ thread: 1, text: 'help' }).accepted();
  await deployment.settled();

  for (const client of [owner, acme]) {
    const transcripts = (await client.list('conversations')).map(({ id }) => `conversations/${id}/messages`);
    for (const path of ['connections', 'agent', 'audit', 'tokens', 'export', ...transcripts])
      expect(await attempt(client, 'GET', path)).toBe(200);
  }
  expect(await dumpOf(deployment)).toContain('/commands/');
  expect(texts.join()).not.toContain('/commands/');
  const sealed = (await (await bucketOf(deployment)).get(keyOf('acme~app')))!.string();
  const everything = [
    ...texts,
    bot.output,
    sealed,
    await dumpOf(deployment),
    (await deployment.command('status')).output,
  ].join('\n');
  for (const mark of ['MARKED', ...Object.values(slack.env), owner.token!, acme.token!, SEALING_KEY])
    expect(everything.split('\n').filter((line) => line.includes(mark))).toEqual([]);
  await owner.ok('DELETE', 'connections/marked');
});

it('loses one connection to a damaged entry, and reseals the others under a new key', async () => {
  const { deployment, bot, owner } = await startAdministeredBot();
  const [whole, damaged] = [await owner.connectProgram('whole'), await owner.connectProgram('damaged')];
  await (await bucketOf(deployment)).put(keyOf('damaged'), 'not sealed');
  const newKey = 'the-next-sealing-key-0123456789-0123456789';
  deployment.env.GATEHOUSE_SEALING_KEYS = `${newKey},${SEALING_KEY}`;
  const { code, stdout } = await deployment.command('workspace', 'reseal', '--json');
  expect([code, JSON.parse(stdout)]).toEqual([1, { resealed: 1, damaged: ['damaged'] }]);

  await bot.stop();
  deployment.env.GATEHOUSE_SEALING_KEYS = newKey;
  owner.service = whole.service = damaged.service = await deployment.up();
  await whole.say('hello');
  expect((await whole.nth('reply')).text).toBe('re hello');
  await expect(damaged.say('hello')).rejects.toThrow('lacks a secret');
  expect(await jsonOf(deployment, 'workspace', 'connections')).toMatchObject([
    { name: 'damaged', state: 'error', lastError: expect.stringContaining('cannot be opened') },
    { name: 'whole', state: 'connected' },
  ]);

  await owner.ok('PATCH', 'connections/damaged', { credentials: { secret: damaged.secret } });
  await damaged.say('mended');
  expect((await damaged.nth('reply')).text).toBe('re mended');
  expect(await owner.ok('POST', '/credentials/reseal')).toEqual({ resealed: 2, damaged: [] });
});
