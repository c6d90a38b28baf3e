import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { botFolder, Command, Deployment, gatehouse, pointAt, startPlatform, tell } from './support/index.js';

const recordsIn = (output: string) =>
  output
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** Nobody is admitted, so that each sender leaves a line in the log of their connection. */
async function closedBot() {
  const [github, telegram] = await Promise.all([startPlatform('github'), startPlatform('telegram')]);
  const files = {
    'agent.json': { name: 'tester' },
    'agent.ts': "export default () => 'hello';",
    'gateways/code.json': github.connection,
    'gateways/chat.json': telegram.connection,
  };
  return { github, telegram, deployment: await Deployment.of(files, { ...github.env, ...telegram.env }) };
}

it('follows one type of an up, shows each line once, and reads its private files after it has stopped', async () => {
  const { github, telegram, deployment } = await closedBot();
  const { folder, env } = deployment;
  const bot = await deployment.up();
  pointAt(bot, github, 'code');
  await tell(telegram, { thread: 1, from: 1, text: 'hi' });
  await tell(github, { thread: 1, from: 2, text: 'hi' });

  const following = new Command(['logs', 'telegram', folder, '--json'], env);
  await following.prints(new RegExp(telegram.senderId(1)));
  await tell(telegram, { thread: 2, from: 3, text: 'hi' });
  await following.prints(new RegExp(telegram.senderId(3)));
  await following.stop();
  await bot.stop();

  const path = join(folder, '.gatehouse/logs/gateway-telegram.log');
  const followed = recordsIn(following.stdout);
  expect(followed).toEqual(recordsIn(readFileSync(path, 'utf8')).slice(0, followed.length));
  expect(followed.filter(({ connection }) => connection !== 'chat')).toEqual([]);
  expect(statSync(path).mode & 0o777).toBe(0o600);

  const all = await gatehouse(['logs', folder, '--no-follow']);
  for (const words of [telegram.senderId(1), github.senderId(2), 'Stopping']) expect(all.stdout).toContain(words);
  const last = await gatehouse(['logs', '--no-follow', '-n', 1], { cwd: folder });
  expect(last.stdout).toBe(`${all.stdout.trimEnd().split('\n').at(-1)}\n`);
});

it('follows separate processes, one that starts later too, with no secret and no traffic before', async () => {
  const { github, telegram, deployment } = await closedBot();
  const token = telegram.env.TELEGRAM_BOT_TOKEN!;
  await deployment.command('migrate');
  const traffic = (await deployment.bus()).nats.subscribe('logs.>');
  const [webhooks, orchestrator] = await Promise.all([deployment.run('webhooks'), deployment.run('orchestrator')]);
  pointAt(webhooks, github, 'code');
  await tell(github, { thread: 1, from: 2, text: 'hi' });
  await orchestrator.prints(new RegExp(github.senderId(2)));
  expect(traffic.getReceived()).toBe(0);

  const [everything, one] = [[], ['github']].map(
    (type) => new Command(['logs', ...type, '--json'], deployment.env, botFolder()),
  );
  await one!.prints(new RegExp(`${github.senderId(2)}.*\n`));
  await deployment.run('connector');
  const stranger = { id: 77, is_bot: false, first_name: token };
  await (telegram as any).sayWith({ thread: 1, text: 'hi' }, { from: stranger }).accepted();

  const ready = () => recordsIn(everything!.stdout).filter(({ msg }) => msg === 'Ready');
  await until(() => ready().length === 3 && /gateway-telegram.*77|77.*gateway-telegram/.test(everything!.stdout));
  expect(
    ready()
      .map(({ service }) => service)
      .sort((one, other) => one.localeCompare(other)),
  ).toEqual(['connector', 'orchestrator', 'webhooks']);
  expect(new Set(ready().map(({ replica }) => replica)).size).toBe(3);
  expect(everything!.stdout).not.toContain(token);
  expect(recordsIn(one!.stdout).filter(({ log }) => log !== 'gateway-github')).toEqual([]);
});

it.each([
  [['telegran'], /neither a bot's folder nor one of .*telegram/],
  [['telegram'], /has no logs.*gatehouse up.*GATEHOUSE_NATS_URL/],
  [['--lines', 'many'], /whole number/],
])('says what is wrong with logs %j', async (args, words) => {
  expect(await gatehouse(['logs', ...args], { cwd: botFolder() })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(words),
  });
});
