import { envelopeOf, type InboundMessage } from '@gatehouse/core';
import { type FakePlatform, startFakeModel, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  Deployment,
  type Link,
  linkTo,
  Load,
  MOCK,
  mockThread,
  openTo,
  pointAt,
  type ScriptedModel,
  type Service,
  startBot,
  startPlatform,
  startScriptedModel,
  textsUpTo,
} from './support/index.js';

async function startPlatforms(model: { url: string }) {
  const [github, telegram] = [await startPlatform('github'), await startPlatform('telegram')];
  const files = {
    'agent.json': agentOn(model, { gatewaySession: { maxQueueDepth: 0 } }),
    'gateways/github.json': openTo(github),
    'gateways/telegram.json': openTo(telegram),
    'gateways/chat.json': openTo(MOCK, { quota: { messagesPerMinute: 1000 } }),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
  };
  return { github, telegram, files, env: { ...github.env, ...telegram.env } };
}

it('loses nothing when Postgres, then NATS, then Redis is killed under load', async () => {
  const model = await closedAtEnd(startFakeModel());
  const { github, telegram, files, env } = await startPlatforms(model);
  const { bot, deployment } = await startBot(files, env);
  pointAt(bot, github, 'github');

  const load = new Load(model, [github, telegram], [1, 2, 3, 4]);
  await load.moves();
  for (const server of ['database', 'nats', 'redis'] as const) {
    await load.inMidTurn(() => deployment.crash(server));
    await load.moves();
  }

  expect(await load.outcome(deployment)).toEqual(load.flawless);
  expect(await bot.stop()).toBe(0);
}, 240_000);

describe('a bot', () => {
  let links: Record<'NATS' | 'REDIS' | 'DATABASE', Link>;
  let model: ScriptedModel;
  let github: FakePlatform;
  let telegram: FakePlatform;
  let deployment: Deployment;
  let bot: Service;

  beforeAll(async () => {
    model = await startScriptedModel();
    const started = await startPlatforms(model);
    ({ github, telegram } = started);
    deployment = await Deployment.of(started.files, started.env);
    const { nats, redis, database } = deployment.servers.urls;
    links = { NATS: await linkTo(nats), REDIS: await linkTo(redis), DATABASE: await linkTo(database) };
    for (const [name, { url }] of Object.entries(links)) deployment.env[`GATEHOUSE_${name}_URL`] = url;
    bot = await deployment.up();
    pointAt(bot, github, 'github');
  });

  const isReady = async () => (await bot.get('/readyz')).status === 200;
  const misses = async (server: string) => {
    const { status, body } = await bot.get('/readyz');
    return status === 503 && body.missing.includes(server);
  };

  it('acknowledges nothing while NATS is away, and stays healthy but not ready', async () => {
    links.NATS.cut();
    await until(() => misses('NATS'));
    let isAcknowledged = false;
    void telegram
      .say({ thread: 1, text: 'patient' })
      .accepted()
      .then(() => (isAcknowledged = true));
    const { headers, body } = github.say({ thread: 1, text: 'refused' }).request;
    const answers = await Promise.all([
      bot.post('/webhooks/github', body.toString(), headers as Record<string, string>),
      bot.post('/agent/invoke', { input: 'refused' }),
      bot.post('/agent/stream', { input: 'refused' }),
      bot.get('/healthz'),
    ]);

    expect(answers.map(({ status }) => status)).toEqual([503, 503, 503, 200]);
    expect(isAcknowledged).toBe(false);
    links.NATS.mend();
    expect(await textsUpTo(telegram, 1, 're patient')).toEqual(['re patient']);
    await until(isReady);
  });

  it.each([
    ['DATABASE', 'Postgres'],
    ['REDIS', 'Redis'],
  ] as const)('takes messages while %s is away, and answers them in order afterwards', async (link, label) => {
    const thread = mockThread(bot, 'chat', label);
    const held = model.hold(`${label} 1`);
    await thread.say(`${label} 1`);
    await held.reached();
    links[link].cut();
    await until(() => misses(label));
    held.release();
    await thread.say(`${label} 2`, `${label} 3`);

    links[link].mend();
    await until(isReady);
    expect(await thread.repliesUpTo(`re ${label} 3`)).toEqual([1, 2, 3].map((n) => `re ${label} ${n}`));
  });

  describe('that finds a damaged event in the stream', () => {
    const envelope = (key: string, text: string) =>
      envelopeOf('chat', {
        kind: 'message',
        platformId: `${key} ${text}`,
        thread: { key, isGroup: false },
        sender: { id: 'user', name: 'user' },
        replyTo: {},
        text,
        addressed: true,
      } satisfies InboundMessage);
    const damaged = (fields: object) =>
      JSON.stringify({ ...envelope('damaged', JSON.stringify(Object.keys(fields))), ...fields });

    it.each([
      ['no JSON', '{"cut \0'],
      ['no object', 'null'],
      ['no event', damaged({ event: undefined })],
      ['a bad id', damaged({ id: 'no uuid' })],
      ['a bad thread', damaged({ threadId: 5 })],
      ['an unknown workspace', damaged({ workspace: 'nowhere', threadId: crypto.randomUUID() })],
      ['no time', damaged({ receivedAt: undefined })],
    ])('sets aside one with %s, and answers those around it', async (name, line) => {
      const key = name.replaceAll(' ', '-');
      const lines = [JSON.stringify(envelope(key, 'before')), line, JSON.stringify(envelope(key, 'after'))];
      await (await deployment.bus()).manager.jetstream().publish('in.0', lines.join('\n'));

      expect(await mockThread(bot, 'chat', key).repliesUpTo('re after')).toEqual(['re before', 're after']);
      expect(await deployment.count('set_aside_events WHERE payload = $1', Buffer.from(line))).toBe(1);
      await deployment.stored();
    });
  });
});
