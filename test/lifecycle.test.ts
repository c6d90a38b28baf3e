import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { DEFAULT_NOTICES } from '@gatehouse/core';
import { type FakePlatform, startFakeServer, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  botFolder,
  closedAtEnd,
  Command,
  Deployment,
  gatehouse,
  linkTo,
  MOCK,
  mockThread,
  openTo,
  pointAt,
  type ScriptedModel,
  Service,
  startPlatform,
  startScriptedModel,
  tell,
  textsIn,
  textsUpTo,
} from './support/index.js';

let model: ScriptedModel;

beforeAll(async () => {
  model = await startScriptedModel();
});

describe('on servers of its own', () => {
  it('up carries on after SIGKILL with the turn that was running, and those behind it', async () => {
    const telegram = await startPlatform('telegram');
    const folder = botFolder({ 'agent.json': agentOn(model), 'gateways/telegram.json': openTo(telegram) });
    const up = () => new Service(['up', folder, '--port', 0], telegram.env).ready();
    const first = await up();
    const held = model.hold('k1');
    await tell(telegram, { thread: 1, text: 'k1' }, { thread: 1, text: 'k2' });
    await held.reached();
    await first.stop('SIGKILL');
    telegram.say({ thread: 1, text: 'k3' });

    const second = await up();
    expect(await textsUpTo(telegram, 1, 're k3')).toEqual(['re k1', 're k2', 're k3']);
    expect(second.output.match(/Adopted/g)).toHaveLength(3);
    expect(await second.stop()).toBe(0);
  });

  it('chat needs no running bot and leaves none, and remembers a named thread', async () => {
    const folder = botFolder({ 'agent.json': agentOn(model) });
    const chat = (input: string) => gatehouse(['chat', folder, '--thread', 'mine'], { input });
    model.on('fail', { status: 401 });
    model.on('escape', 'a\u001B[2Jb');

    expect(await chat('one\n\nescape\n')).toMatchObject({ code: 0, stdout: 're one\na[2Jb\n' });
    expect(await chat('fail\ntwo\n')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('refused the API key'),
    });
    expect(model.shownWith('two')).toContain('assistant: re one');

    const status = await gatehouse(['status', folder]);
    expect([status.code, status.stderr]).toEqual([1, expect.stringContaining('The bot is not running')]);
  });

  it('up says what to do about a taken port, and starts nothing', async () => {
    const { port } = new URL((await closedAtEnd(startFakeServer(() => undefined))).url);
    const folder = botFolder({ 'agent.json': agentOn(model) });
    const { code, stderr } = await gatehouse(['up', folder, '--port', port]);

    expect([code, stderr]).toEqual([1, `Port ${port} is taken. Stop what uses it, or choose another with --port.\n`]);
    expect(existsSync(join(folder, '.gatehouse'))).toBe(false);
  });

  it('run names the servers that it lacks', async () => {
    const { code, stderr } = await gatehouse(['run', 'api', botFolder({ 'agent.json': agentOn(model) }), '--port', 0]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/Not set: GATEHOUSE_NATS_URL, .*GATEHOUSE_DATABASE_URL/)]);
  });
});

describe('on given servers', () => {
  let deployment: Deployment;
  let github: FakePlatform;

  beforeAll(async () => {
    github = await startPlatform('github');
    deployment = await Deployment.of(
      {
        'agent.json': agentOn(model),
        'gateways/github.json': openTo(github),
        'gateways/chat.json': openTo(MOCK),
        'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
      },
      github.env,
    );
  });

  async function startDrain(bot: Service) {
    bot.child.kill('SIGTERM');
    await bot.prints(/Stopping/);
  }

  it('run waits for migrate, and migrate --check changes nothing', async () => {
    const check = await deployment.command('migrate', '--check');
    const early = await deployment.command('run', 'runner', '--port', '0');
    expect([check.code, check.stdout]).toEqual([1, expect.stringContaining('Pending: 0001_spine')]);
    expect([early.code, early.stderr]).toEqual([1, expect.stringContaining('Run "gatehouse migrate"')]);

    const racers = await Promise.all([
      deployment.command('migrate', '--json'),
      deployment.command('migrate', '--json'),
    ]);
    expect(racers.map(({ code }) => code)).toEqual([0, 0]);
    expect(racers.filter(({ stdout }) => JSON.parse(stdout).applied.includes('0001_spine'))).toHaveLength(1);
    expect(await deployment.command('migrate', '--check')).toMatchObject({
      code: 0,
      stdout: 'The schema is up to date.\n',
    });
  });

  it.each([
    ['NATS', 'GATEHOUSE_NATS_URL'],
    ['Redis', 'GATEHOUSE_REDIS_URL'],
    ['Postgres', 'GATEHOUSE_DATABASE_URL'],
  ])('up says what to do when %s is missing, and keeps its password out of it', async (label, variable) => {
    const link = await linkTo(deployment.env[variable] as string);
    link.cut();
    const env = { ...deployment.env, [variable]: link.url };
    const { code, output } = await gatehouse(['up', deployment.folder, '--port', 0], { env });

    expect([code, output]).toEqual([1, expect.stringMatching(new RegExp(`^${label} cannot be used: .*${variable}`))]);
    expect(output).not.toContain(new URL(link.url).password);
  });

  it('up finishes its running turns at SIGTERM, sends their answers, and is not ready meanwhile', async () => {
    const bot = await deployment.up();
    pointAt(bot, github, 'github');
    const threads = Array.from({ length: 40 }, (_, index) => index + 1);
    const holds = [...threads.map((thread) => `d${thread}`), 'caller'].map((text) => model.hold(text));
    await Promise.all(threads.map((thread) => tell(github, { thread, text: `d${thread}` })));
    const call = bot.post('/agent/invoke', { input: 'caller' });
    for (const held of holds) await held.reached();

    await startDrain(bot);
    expect((await bot.get('/readyz')).body).toEqual({ status: 'draining' });
    for (const held of holds) held.release();

    expect((await call).body.output).toBe('re caller');
    expect(await bot.exited).toBe(0);
    expect(threads.map((thread) => textsIn(github, thread))).toEqual(threads.map((thread) => [`re d${thread}`]));
  });

  it('up hands a turn that outlasts the drain to the next start, at no cost to it', async () => {
    const first = await deployment.up();
    const held = model.hold('lengthy');
    await mockThread(first, 'chat', 'lengthy').say('lengthy');
    await held.reached();
    expect(await first.stop()).toBe(0);

    expect(await mockThread(await deployment.up(), 'chat', 'lengthy').repliesUpTo('re lengthy')).toEqual([
      're lengthy',
    ]);
    expect(await deployment.count('turns WHERE takeovers > 0')).toBe(0);
  });

  it('up gives up on a turn whose runners keep dying, with a notice, and the thread moves on', async () => {
    const first = await deployment.up();
    const held = model.hold('fatal');
    await mockThread(first, 'chat', 'fatal').say('fatal', 'harmless');
    await held.reached();
    await first.stop('SIGKILL');
    await deployment.sql(`UPDATE turns SET takeovers = 5, claimed_until = now() WHERE state = 'running'`);

    const replies = await mockThread(await deployment.up(), 'chat', 'fatal').repliesUpTo('re harmless');
    expect(replies).toEqual([DEFAULT_NOTICES.failed, 're harmless']);
    expect(model.callsFor('fatal')).toHaveLength(1);
  });

  it('webhooks takes a request that was under way at SIGTERM', async () => {
    const webhooks = await deployment.run('webhooks');
    const call = request(`${webhooks.url}/gateways/chat/events`, {
      method: 'POST',
      headers: { expect: '100-continue' },
    });
    const answered = once(call, 'response');
    await once(call, 'continue');
    await startDrain(webhooks);
    await until(() =>
      webhooks.get('/healthz').then(
        ({ status }) => status !== 200,
        () => true,
      ),
    );
    call.end(JSON.stringify({ text: 'just in time' }));

    expect((await answered)[0].statusCode).toBe(202);
    expect(await webhooks.exited).toBe(0);
  });

  it('api answers a caller who was waiting at SIGTERM', async () => {
    const [, api] = await Promise.all([deployment.up(), deployment.run('api')]);
    const held = model.hold('waiting');
    const call = api.post('/agent/invoke', { input: 'waiting' });
    await held.reached();
    await startDrain(api);
    await until(() =>
      api.get('/readyz').then(
        ({ status }) => status !== 200,
        () => true,
      ),
    );
    held.release();

    expect((await call).body.output).toBe('re waiting');
    expect(await api.exited).toBe(0);
  });

  it('chat says so when no bot runs on them, or answers by itself', async () => {
    const chat = new Command(['chat', deployment.folder], deployment.env);
    chat.child.stdin.end('alone\n');
    await until(() => chat.child.stdout.closed && chat.child.stderr.closed);
    expect(chat.output).toMatch(/re alone|not running/);
  });
});
