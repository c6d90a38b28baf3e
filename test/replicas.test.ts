import { Coordination } from '@gatehouse/coordination';
import { startFakeModel, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  Deployment,
  Load,
  openTo,
  type Service,
  SERVICES,
  silentLog,
  startPlatform,
} from './support/index.js';

type Pair = [doomed: Service, survivor: Service];

it('answers every message in order with two of each service, when one of each is killed and Redis is wiped', async () => {
  const model = await closedAtEnd(startFakeModel());
  const [github, telegram] = [await startPlatform('github'), await startPlatform('telegram')];
  const deployment = await Deployment.of(
    {
      'agent.json': agentOn(model, { gatewaySession: { maxQueueDepth: 0 } }),
      'gateways/github.json': openTo(github),
      'gateways/telegram.json': openTo(telegram),
      'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
    },
    { ...github.env, ...telegram.env },
  );
  await deployment.command('migrate');
  const pairs: Record<string, Pair> = {};
  for (const name of SERVICES) pairs[name] = await Promise.all([deployment.run(name), deployment.run(name)]);
  const { webhooks, connector, api } = pairs as Record<'webhooks' | 'connector' | 'api', Pair>;
  for (const replica of Object.values(pairs).flat()) {
    expect([(await replica.get('/healthz')).status, (await replica.get('/readyz')).status]).toEqual([200, 200]);
  }

  const { leases } = await closedAtEnd(Coordination.connect(deployment.servers.urls.redis, silentLog));
  await until(async () => new Set(Object.values(await leases.holders('orchestrator'))).size === 2);
  const polls = async ({ child }: Service) =>
    (await leases.holders('connector:telegram')).telegram?.includes(`:${child.pid}:`);

  // As behind a load balancer, each post goes to the next replica.
  let posts = 0;
  Object.defineProperty(github, 'webhookUrl', { get: () => `${webhooks[posts++ % 2]?.url}/webhooks/github` });
  const load = new Load(model, [github, telegram], [1, 2, 3, 4, 5, 6, 7, 8]);
  await load.moves();

  if (await polls(connector[1])) connector.reverse();
  expect(await polls(connector[0])).toBe(true);
  await load.inMidTurn(async () => {
    await Promise.all(Object.values(pairs).map(([doomed]) => doomed.stop('SIGKILL')));
    await deployment.wipeRedis();
  });
  await load.moves();

  expect(await load.outcome(deployment)).toEqual(load.flawless);
  expect(await polls(connector[1])).toBe(true);
  expect((await api[1].post('/agent/invoke', { input: 'hello' })).body.output).toBe('re hello');
}, 240_000);
