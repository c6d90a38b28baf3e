import { until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import { metricsAddressOf, observedBot, obey, pointAt, Service, tell, textsUpTo } from './support/index.js';

let bot: Awaited<ReturnType<typeof observedBot>>;
let service: Service;
let address: string;

const page = async () => (await fetch(`http://${address}/metrics`)).text();

/** The sum of a metric's series that have all these labels. Nothing if there is none. */
async function read(name: string, labels: Record<string, string> = {}): Promise<number | undefined> {
  const wanted = Object.entries(labels).map(([key, value]) => `${key}="${value}"`);
  const lines = (await page())
    .split('\n')
    .filter((line) => line.split(/[{ ]/)[0] === `gatehouse_${name}` && wanted.every((label) => line.includes(label)));
  return lines.length > 0 ? lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0) : undefined;
}

beforeAll(async () => {
  bot = await observedBot();
  const { folder, env } = bot.deployment;
  service = await new Service(['up', folder, '--port', 0, '--metrics-port', 0], env).ready();
  address = await metricsAddressOf(service);
  pointAt(service, bot.github, 'github');
});

it('counts each message, turn, call, token and delivery once', async () => {
  expect(await read('failures_total', { work: 'turn' })).toBe(0);
  await tell(bot.github, { thread: 1, text: 'hello' }, { thread: 2, text: 'note 1' }, { thread: 3, text: 'fail' });
  await bot.deployment.settled();

  const github = { connection: 'github', type: 'github' };
  expect({
    events: await read('events_total', { ...github, result: 'stored' }),
    accepted: await read('messages_total', { ...github, outcome: 'accepted' }),
    answered: await read('turns_total', { ...github, state: 'answered' }),
    timed: await read('answer_seconds_count'),
    failed: await read('failures_total', { work: 'turn' }),
    calls: await read('model_calls_total', { model: 'fake', result: 'ok' }),
    failedCalls: await read('model_calls_total', { result: 'error' }),
    input: await read('model_tokens_total', { direction: 'input' }),
    output: await read('model_tokens_total', { direction: 'output' }),
    tools: await read('tool_calls_total', { tool: 'note', result: 'ok' }),
    sent: await read('deliveries_total', { ...github, result: 'sent' }),
  }).toEqual({
    events: 3,
    accepted: 3,
    answered: 2,
    timed: 2,
    failed: 1,
    calls: 3,
    failedCalls: 1,
    input: 30,
    output: 15,
    tools: 1,
    sent: 3,
  });
});

it('gives the backlog in threads, and the age of the oldest unanswered message', async () => {
  const { promise, resolve } = Promise.withResolvers<string>();
  bot.model.respond = () => promise;
  await tell(bot.github, { thread: 4, text: 'a' }, { thread: 4, text: 'b' }, { thread: 5, text: 'c' });
  await bot.deployment.stored();
  await bot.deployment.sql(`UPDATE turns SET created_at = now() - interval '10 minutes' WHERE finished_at IS NULL`);
  expect([await read('backlog', { stage: 'runner' }), await read('open_turns')]).toEqual([2, 3]);
  expect(await read('oldest_unanswered_seconds', { stage: 'runner' })).toBeGreaterThanOrEqual(600);

  bot.model.respond = obey;
  resolve('done');
  await bot.deployment.settled();
  expect([await read('backlog'), await read('oldest_unanswered_seconds')]).toEqual([0, 0]);
});

it('shows rejected credentials until a send works again', async () => {
  const inState = (state: string) => read('connections', { connection: 'github', state });
  bot.github.failSends('bad-credentials');
  await tell(bot.github, { thread: 6, text: 'hello' });
  await until(() => inState('error'));
  expect(await read('send_failures_total', { kind: 'credentials' })).toBe(1);

  await until(async () => {
    await bot.deployment.sql(`UPDATE deliveries SET due_at = now() WHERE state = 'pending'`);
    return inState('connected');
  });
  await textsUpTo(bot.github, 6, 'echo: hello');
});

it('makes no label of a path, or of a connection that was made at run time', async () => {
  await service.post('/webhooks/github/made-up', {});
  await service.get('/made-up');
  await bot.deployment.sql(`INSERT INTO workspaces (id) VALUES ('acme')`);
  await bot.deployment.sql(
    `INSERT INTO connections (name, workspace_id, type, settings, revision)
     VALUES ('acme~desk', 'acme', 'http', '{}', 1), ('acme~shop', 'acme', 'http', '{}', 1)`,
  );
  await bot.deployment.sql('UPDATE registry SET revision = revision + 1');
  (await bot.deployment.bus()).registryChanged.send(true);

  await until(async () => (await read('connections', { connection: '@run-time', type: 'http' })) === 2);
  expect(await page()).not.toMatch(/made-up|acme|desk/);
});

it('serves metrics on their own port only, and names the flag when that is taken', async () => {
  expect((await service.get('/metrics')).status).toBe(404);
  expect((await fetch(`http://${address}/healthz`)).status).toBe(404);
  const port = address.split(':')[1] as string;
  const { code, stderr } = await bot.deployment.command('run', 'api', '--port', '0', '--metrics-port', port);
  expect([code, stderr]).toEqual([1, expect.stringContaining('choose another with --metrics-port')]);
});

it('still answers a scrape while a server hangs, without the gauges of that server', async () => {
  const pid = bot.deployment.servers.pids().nats as number;
  process.kill(pid, 'SIGSTOP');
  const seen = await page().finally(() => process.kill(pid, 'SIGCONT'));
  expect(seen).toContain('gatehouse_server_up{server="nats"} 0');
  expect(seen).not.toContain('gatehouse_backlog{stage="orchestrator"}');
});
