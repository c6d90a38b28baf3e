import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFakeSlack, until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { agentOn, closedAtEnd, Deployment, Load, openTo, ROOT, startDiallingBot } from './support/index.js';

const NO_MODEL = { url: 'http://127.0.0.1:9/v1' };

it('loses nothing and answers nothing twice on four platforms, when the holder is killed and when it leaves', async () => {
  const bot = await startDiallingBot(['orchestrator', 'runner', 'egress']);
  const { deployment, slack, discord } = bot;
  const second = await deployment.run('connector');
  const load = new Load(bot.model, Object.values(bot.platforms), [1, 2]);
  await load.moves();

  await bot.holder.stop('SIGKILL');
  await bot.untilHeldBy(second);
  const third = await deployment.run('connector');
  await load.moves();

  expect(await second.stop()).toBe(0);
  await bot.untilHeldBy(third);
  await load.moves();

  expect(await load.outcome(deployment)).toEqual(load.flawless);
  expect(await deployment.count('deliveries WHERE repeats > 0')).toBe(0);
  // Slack's new socket opens before the old one closes, and Discord's one session is resumed by each successor.
  expect(slack.sockets.history).toEqual(['open 1', 'close 1', 'open 2', 'open 3', 'close 2']);
  expect([2, 6].map((op) => discord.gateway.framesOf(op).length)).toEqual([1, 2]);
}, 240_000);

it("stops on rejected credentials, shows the platform's words, and goes on with new ones", async () => {
  const [refusing, flaky] = [await closedAtEnd(startFakeSlack()), await closedAtEnd(startFakeSlack())];
  const deployment = await Deployment.of(
    {
      'agent.json': agentOn(NO_MODEL),
      'gateways/refusing.json': openTo(refusing, { appTokenEnvVar: undefined, appTokenFile: 'app-token' }),
      'gateways/flaky.json': openTo(flaky),
      'app-token': 'xapp-1-revoked',
    },
    flaky.env,
  );
  await deployment.command('migrate');
  await deployment.run('connector');
  await until(() => deployment.count(`connection_states WHERE state = 'error'`));

  // Meanwhile a connection whose failures pass is tried again and again.
  for (const socket of [1, 2]) {
    await until(() => flaky.sockets.history.includes(`open ${socket}`));
    flaky.sockets.cut();
  }
  await until(() => flaky.sockets.history.includes('open 3'));
  expect((await deployment.command('status')).stdout).toMatch(/^refusing +slack +error .* invalid_auth/m);
  expect(refusing.callsOf('apps.connections.open')).toHaveLength(1);

  writeFileSync(join(deployment.folder, 'app-token'), flaky.env.SLACK_APP_TOKEN);
  await until(() => deployment.count(`connection_states WHERE connection = 'refusing' AND state = 'connected'`));
});

const SPY = `
  import { registerHooks } from 'node:module';
  import { subscribe } from 'node:diagnostics_channel';
  registerHooks({ load: (url, context, next) => (console.error('loaded', url), next(url, context)) });
  subscribe('net.client.socket', ({ socket }) => socket.on('connectionAttempt', (_, port) => console.error('dialled', port)));`;

it('with no connection, dials only its own servers and loads no channel code', async () => {
  const deployment = await Deployment.of({ 'agent.json': agentOn(NO_MODEL), 'spy.mjs': SPY });
  await deployment.command('migrate');
  deployment.env.NODE_OPTIONS = `--import=${join(deployment.folder, 'spy.mjs')}`;
  const connector = await deployment.run('connector');
  await connector.stop();

  const seen = (pattern: RegExp) => [...connector.stderr.matchAll(pattern)].map(([, what]) => what as string);
  const ports = Object.values(deployment.servers.urls).map((url) => new URL(url).port);
  expect(new Set(seen(/^dialled (\d+)$/gm))).toEqual(new Set(ports));
  const sources = seen(/^loaded file:.*\/(dist\/bin\/.*\.js)$/gm).flatMap(
    (bundle) => JSON.parse(readFileSync(join(ROOT, `${bundle}.map`), 'utf8')).sources,
  );
  expect(new Set(sources.flatMap((source) => /libs\/channels\/([^/]+)/.exec(source)?.[1] ?? []))).toEqual(
    new Set(['registry']),
  );
});
