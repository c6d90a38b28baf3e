import { type FakeModel, until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  obey,
  openTo,
  ProgramThread,
  runRecordsIn,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
  writeFiles,
} from './support/index.js';

const mock = { connection: { type: 'mock' } };
const SECRET = 'sk-planted-0123456789';

describe('a turn with tools', () => {
  let model: FakeModel;
  let deployment: Deployment;
  let bot: Service;
  let replica: Service;

  beforeAll(async () => {
    model = await startObedientModel();
    const agent = agentOn(model, {
      limits: { stepsPerTurn: 4, toolResultCharacters: 200 },
      groups: { staff: ['chat:ada'] },
    });
    agent.model = { ...agent.model, apiKeyEnvVar: 'MODEL_KEY' } as typeof agent.model;
    ({ deployment, bot } = await startBot(
      {
        'agent.json': agent,
        'gateways/chat.json': openTo(mock),
        'gateways/steered.json': openTo(mock, { gatewaySession: { policy: 'steer' } }),
        'gateways/interrupted.json': openTo(mock, { gatewaySession: { policy: 'interrupt' } }),
        ...toolFile('note'),
        ...toolFile('slow', { waits: true }),
        ...toolFile('stuck', { waits: true, more: 'timeoutSeconds: 0.2' }),
        'tools/broken.ts': `export default { description: 'x', input: { type: 'object' }, run() { throw new Error('bad key ' + process.env.MODEL_KEY + process.env.SHOP_KEY); } }`,
        '.env': `SHOP_KEY=${SECRET.replace('sk', 'shop')}`,
        'tools/big.ts': `export default { description: 'x', input: { type: 'object' }, run: () => 'x'.repeat(5000) }`,
        'tools/unsure.ts': `export default { description: 'x', input: { type: 'object' }, approval() { throw new Error('no idea'); }, run: () => 'ran' }`,
      },
      { MODEL_KEY: SECRET },
    ));
    replica = await deployment.up();
  });

  async function answerTo(text: string) {
    const thread = new ProgramThread(bot, 'chat');
    await thread.say(text);
    return (await until(async () => (await thread.all())[0])).text;
  }

  it('runs each call once, in order, and tells it who asks', async () => {
    expect(await answerTo('note 1 + note 2, then note 3')).toBe('results: did note 1 | did note 2 | did note 3');

    const contexts = runRecordsIn(deployment.folder).map(({ context }) => context);
    expect(contexts[0]).toMatchObject({
      person: { id: 'ada' },
      groups: ['staff'],
      connection: 'chat',
      thread: expect.any(String),
    });
    expect(new Set(contexts.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(3);
  });

  it('tells the model of bad arguments and unknown tools, and runs nothing', async () => {
    expect(await answerTo('note -7 + missing 1')).toMatch(/not valid.*amount.* \| There is no such tool/);
    expect(runsIn(deployment.folder)).not.toContain('note -7');
  });

  it("gives a tool's error to the model and the log, with no secret in it", async () => {
    expect(await answerTo('broken 1')).toBe('results: The tool failed: bad key [secret][secret]');
    expect(bot.output + replica.output).toContain('bad key [secret]');
    expect(bot.output + replica.output).not.toContain('planted');
  });

  it('stops waiting for a tool at its time limit, and caps a result', async () => {
    expect(await answerTo('stuck 1')).toMatch(/did not finish within 0.2 s/);
    expect(await answerTo('big 1')).toBe(`results: ${'x'.repeat(200)}\n[Cut: 4800 more characters.]`);
  });

  it('asks for approval when the rule of a tool throws', async () => {
    expect(await answerTo('unsure 1')).toMatch(/needs approval first/);
  });

  it('ends a turn at the step limit, and the next turn still knows what ran', async () => {
    const thread = new ProgramThread(bot, 'chat');
    await thread.say('note 11, then note 12, then note 13, then note 14, then note 15');
    await thread.say('and now?');

    expect((await thread.nth('notice')).notice).toBe('failedMidway');
    expect((await thread.nth('reply')).text).toBe('echo: and now?');
    expect(runsIn(deployment.folder).filter((run) => /^note 1\d/.test(run))).toEqual(['note 11', 'note 12', 'note 13']);
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/did note 13.*the turn ended first/);
    expect(model.refusals).toEqual([]);
  });

  it('takes in a steer from another replica after the running tool, in the same turn', async () => {
    const thread = new ProgramThread(bot, 'steered');
    await thread.say('slow 21');
    await until(() => runsIn(deployment.folder).includes('slow 21'));
    thread.service = replica;
    await thread.say('make it brief');
    await until(async () => (await deployment.status()).backlog.turns.queued === 1);
    writeFiles(deployment.folder, { 'slow-21.go': '' });

    expect((await thread.nth('reply')).text).toBe('echo: make it brief');
    expect(model.requests.at(-1)?.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
    await thread.say('last');
    await thread.nth('reply', 2);
    expect((await thread.all()).map(({ text }) => text)).toEqual(['echo: make it brief', 'echo: last']);
  });

  it('is interrupted after the running tool and before the next, and every call has a result', async () => {
    const thread = new ProgramThread(bot, 'interrupted');
    await thread.say('slow 31 + note 32');
    await until(() => runsIn(deployment.folder).includes('slow 31'));
    thread.service = replica;
    await thread.say('never mind');
    await until(async () => (await deployment.status()).backlog.turns.queued === 1);
    writeFiles(deployment.folder, { 'slow-31.go': '' });

    await thread.nth('reply');
    expect((await thread.all()).map(({ notice, text }) => notice ?? text)).toEqual(['interrupted', 'echo: never mind']);
    expect(runsIn(deployment.folder)).not.toContain('note 32');
    expect(JSON.stringify(model.requests.at(-1)?.messages)).toMatch(/did slow 31.*the turn ended first/);
    expect(model.refusals).toEqual([]);
  });
});

it('after SIGKILL, resumes each turn from its checkpoint, and runs no tool with effects again', async () => {
  const model = await startObedientModel();
  const { deployment, bot } = await startBot({
    'agent.json': agentOn(model),
    'gateways/chat.json': openTo(mock),
    ...toolFile('note'),
    ...toolFile('charge', { waits: true }),
    ...toolFile('lookup', { waits: true, more: 'idempotent: true' }),
  });
  const { folder } = deployment;
  const isAfterThirdTool = (request: any) => request.messages.at(-1).content === 'did note 3';
  model.respond = (request) => (isAfterThirdTool(request) ? { ending: 'stall' } : obey(request));
  const [between, inside, repeatable] = [1, 2, 3].map(() => new ProgramThread(bot, 'chat')) as [
    ProgramThread,
    ProgramThread,
    ProgramThread,
  ];
  await between.say('note 1, then note 2, then note 3, then note 4');
  await inside.say('charge 5');
  await repeatable.say('lookup 6');
  await until(() => model.requests.some(isAfterThirdTool) && runsIn(folder).length === 5);

  await bot.stop('SIGKILL');
  model.respond = obey;
  writeFiles(folder, { 'charge-5.go': '', 'lookup-6.go': '' });
  await deployment.up(bot.port);

  expect((await between.nth('reply')).text).toBe('results: did note 1 | did note 2 | did note 3 | did note 4');
  expect((await inside.nth('reply')).text).toMatch(/its outcome is unknown/);
  expect((await repeatable.nth('reply')).text).toBe('results: did lookup 6');
  expect(runsIn(folder).sort()).toEqual(['charge 5', 'lookup 6', 'lookup 6', 'note 1', 'note 2', 'note 3', 'note 4']);
  const [first, second] = runRecordsIn(folder).filter(({ run }) => run === 'lookup 6');
  expect(second?.context.idempotencyKey).toBe(first?.context.idempotencyKey);
});
