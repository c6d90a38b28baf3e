import { type FakePlatform, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  type Deployment,
  MOCK,
  mockThread,
  openTo,
  type ScriptedModel,
  type Service,
  startBot,
  startPlatform,
  startScriptedModel,
  textsIn,
} from './support/index.js';

const OPS = 9;
const OPS_CHAT = 5_000_000_000 + OPS;
let telegram: FakePlatform;
let model: ScriptedModel;
let deployment: Deployment;
let bot: Service;
const alerts = (words: string) => textsIn(telegram, OPS).filter((text) => text.includes(words));
const aMinutePasses = () => deployment.sql(`UPDATE alerts SET due_at = due_at - interval '1 minute'`);

/** Resolves once two whole reviews have been made from now. */
async function reviewed() {
  for (let round = 0; round < 2; round++) {
    const [{ now }] = await deployment.sql('SELECT now()::text');
    await until(() => deployment.count(`alerts WHERE key = 'credentials:locked' AND seen_at > $1::timestamptz`, now));
  }
  await deployment.settled();
}

beforeAll(async () => {
  [telegram, model] = await Promise.all([startPlatform('telegram'), startScriptedModel()]);
  // A bot can write only to someone who has written to it.
  telegram.say({ thread: OPS, text: 'hello' });
  const gone = await startPlatform('telegram');
  await gone.close();
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model, {
        alerts: { sendTo: { connection: 'ops', chat: OPS_CHAT }, silentAfter: '1s' },
      }),
      'gateways/ops.json': openTo(telegram),
      'gateways/locked.json': openTo(telegram, { botTokenEnvVar: 'WRONG_TOKEN' }),
      'gateways/gone.json': openTo(gone),
      'gateways/chat.json': openTo(MOCK),
    },
    { ...telegram.env, WRONG_TOKEN: '123456:not-the-token-of-this-bot' },
  ));
  await deployment.run('orchestrator');
});

it('tells once, on two replicas, of rejected credentials, a silent connection and failed work', async () => {
  model.on('break', { status: 401 });
  await mockThread(bot, 'chat', 'one').say('break');
  const counts = () => ['locked', 'gone', 'Turns: 1'].map((words) => alerts(words).length);
  await until(() => counts().every(Boolean));
  await aMinutePasses();
  await reviewed();
  expect(counts()).toEqual([1, 1, 1]);
  expect(textsIn(telegram, OPS).join()).not.toContain('not-the-token');
});

it('sends no alert about an alert that could not be sent', async () => {
  telegram.failSends('forbidden');
  model.on('again', { status: 401 });
  await mockThread(bot, 'chat', 'one').say('again');
  await until(() => deployment.count(`deliveries WHERE state = 'failed'`));
  await aMinutePasses();
  await until(() => deployment.count(`deliveries WHERE state = 'failed' AND alerted`));
  expect(await deployment.count(`alerts WHERE trouble ->> 'kind' = 'failed'`)).toBe(2);
});
