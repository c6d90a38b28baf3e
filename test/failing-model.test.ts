import { setTimeout as sleep } from 'node:timers/promises';
import { type ModelScript, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  MOCK,
  mockThread,
  openTo,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
} from './support/index.js';

const FAILED = 'Das ging schief.';
const MODEL_KEY = 'the-model-key-0123456789';
const AT_ONCE = { 'retry-after': '0' };

let model: ScriptedModel;
let bot: Service;

beforeAll(async () => {
  model = await startScriptedModel({ apiKey: MODEL_KEY });
  const agent = agentOn(model, {
    limits: { stallSeconds: 3, turnSeconds: 5, stepsPerTurn: 3 },
    notices: { failed: FAILED },
  });
  ({ bot } = await startBot(
    {
      'agent.json': { ...agent, model: { ...agent.model, apiKeyEnvVar: 'MODEL_KEY' } },
      'gateways/chat.json': openTo(MOCK),
      'gateways/public.json': { exposes: 'agent', path: '/public', public: true },
      'gateways/staff.json': { exposes: 'agent', path: '/staff', apiKeyEnvVar: 'AGENT_KEY' },
    },
    { MODEL_KEY, AGENT_KEY: 'staff-key' },
  ));
});

const askAsStaff = (input: string) => bot.post('/staff/invoke', { input }, { 'x-api-key': 'staff-key' });

/** The replies to a message that meets these scripts, and to one that waits behind it. */
async function repliesWhen(name: string, ...scripts: ModelScript[]) {
  model.on(name, ...scripts);
  const thread = mockThread(bot, 'chat', name);
  await thread.say(name, `after ${name}`);
  return thread.repliesUpTo(`re after ${name}`);
}

it('repeats a call that failed before any output', async () => {
  const replies = await repliesWhen(
    'flaky',
    { status: 500, headers: AT_ONCE },
    { status: 429, headers: AT_ONCE },
    { ending: 'cut' },
  );
  expect(replies).toEqual(['re flaky', 're after flaky']);
  expect(model.callsFor('flaky')).toHaveLength(4);
});

it.each<[string, ModelScript[]]>([
  ['stays-down', Array.from({ length: 4 }, () => ({ status: 503, headers: AT_ONCE }))],
  ['refuses', [{ status: 400 }]],
  ['asks-for-an-hour', [{ status: 429, headers: { 'retry-after': '3600' } }]],
  ['is-cut-after-output', [{ text: 'Half an', ending: 'cut' }]],
  ['errs-after-output', [{ text: 'Half an', ending: 'error' }]],
  ['answers-empty', [' \n']],
])('sends the notice when the model %s, and the thread moves on without that turn', async (name, scripts) => {
  expect(await repliesWhen(name, ...scripts)).toEqual([FAILED, `re after ${name}`]);
  expect(model.callsFor(name)).toHaveLength(scripts.length);
  expect(model.shownWith(`after ${name}`)).toEqual([`user: after ${name}`]);
});

it('ends a turn that takes too many steps, and leaves a history that the model accepts', async () => {
  const step = { toolCalls: [{ name: 'nothing', arguments: {} }] };
  expect(await repliesWhen('loops', step, step, step)).toEqual([
    expect.stringMatching(/check before/),
    're after loops',
  ]);
  expect(model.callsFor('loops')).toHaveLength(3);
  expect(model.refusals).toEqual([]);
});

it('ends a turn that stalls or runs too long, hangs up on the model, and moves on', async () => {
  async function* endless() {
    for (;;) yield await sleep(100, 'more ');
  }
  model.on('endless', { text: endless() });
  model.hold('silent');

  const [stalled, silent, overtime] = await Promise.all([
    repliesWhen('stalls', { text: 'Half', ending: 'stall' }),
    askAsStaff('silent'),
    askAsStaff('endless'),
  ]);

  expect(stalled).toEqual([FAILED, 're after stalls']);
  expect(silent.body.cause).toBe('the model was silent for 3 s');
  expect(overtime.body.cause).toBe('the turn ran for more than 5 s');
  await until(() => model.open() === 0);
});

it("tells the cause to staff alone, and the model's own words to the log alone, without the key", async () => {
  const refusal = { status: 401, text: `Incorrect API key provided: ${MODEL_KEY}` };
  model.on('wrong key', refusal, refusal);
  const [staff, anyone] = [await askAsStaff('wrong key'), await bot.post('/public/invoke', { input: 'wrong key' })];

  const failure = { error: FAILED, success: false, threadId: expect.any(String) };
  expect([staff.status, staff.body]).toEqual([502, { ...failure, cause: 'the model refused the API key (401)' }]);
  expect([anyone.status, anyone.body]).toEqual([502, failure]);
  await bot.prints(/Incorrect API key provided: \[/);
  expect(bot.output).not.toContain(MODEL_KEY);
});
