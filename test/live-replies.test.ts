import { PassThrough } from 'node:stream';
import { sendJson, startFakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
  textsIn,
  textsUpTo,
} from './support/index.js';

let model: ScriptedModel;
let telegram: any;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  model = await startScriptedModel();
  telegram = await closedAtEnd(startFakeTelegram());
  const entry = openTo(telegram, { gatewaySession: { policy: 'interrupt' } });
  ({ deployment, bot } = await startBot(
    { 'agent.json': agentOn(model), 'gateways/telegram.json': entry },
    telegram.env,
  ));
});

/** Asks, and gives the stream into which the test writes the model's answer. */
function ask(thread: number, ...later: string[]) {
  const answer = new PassThrough({ objectMode: true });
  model.on(`question ${thread}`, { text: answer }, ...later);
  telegram.say({ thread, text: `question ${thread}` });
  return answer;
}

it('shows typing, then one message that grows into the whole answer', async () => {
  const answer = ask(1);
  await until(() => telegram.timesTyping(1));
  answer.write('One **two');
  await textsUpTo(telegram, 1, 'One **two');
  answer.write('** three');
  await textsUpTo(telegram, 1, 'One <b>two</b> three');
  answer.end(' four');

  expect(await textsUpTo(telegram, 1, 'One <b>two</b> three four')).toHaveLength(1);
});

it('goes on in a new message at a paragraph, and loses and repeats nothing', async () => {
  const paragraphs = ['a', 'b', 'c'].map((letter) => `${letter} `.repeat(1500).trim());
  const answer = ask(2);
  answer.write(`${paragraphs[0]}\n\n${paragraphs[1]}`);
  await textsUpTo(telegram, 2, paragraphs[1] as string);
  answer.end(`\n\n${paragraphs[2]}`);

  expect(await textsUpTo(telegram, 2, paragraphs[2] as string)).toEqual(paragraphs);
});

it('sends the answer anew when its draft can no longer be edited', async () => {
  const answer = ask(3);
  answer.write('Start');
  await textsUpTo(telegram, 3, 'Start');
  telegram.interceptNext('editMessageText', (response: any) =>
    sendJson(response, 400, { ok: false, error_code: 400, description: 'Bad Request: message to edit not found' }),
  );
  answer.end(' and end');

  expect((await textsUpTo(telegram, 3, 'Start and end')).at(-1)).toBe('Start and end');
});

it('keeps what was shown when the turn is interrupted, and in its history', async () => {
  ask(4).write('Half an answer');
  await textsUpTo(telegram, 4, 'Half an answer');
  telegram.say({ thread: 4, text: 'something else' });

  expect(await textsUpTo(telegram, 4, 're something else')).toEqual([
    expect.stringMatching(/^Half an answer\n\nI stopped/),
    're something else',
  ]);
  expect(model.shownWith('something else')).toEqual([
    'user: question 4',
    'assistant: Half an answer',
    'user: something else',
  ]);
});

it('after SIGKILL, has the successor edit the draft and post no second one', async () => {
  ask(5, 'A new answer').write('The old answer');
  await textsUpTo(telegram, 5, 'The old answer');
  await until(() => deployment.count(`drafts WHERE closed_at IS NULL AND shown ? 'current'`));
  await bot.stop('SIGKILL');
  bot = await deployment.up();

  await textsUpTo(telegram, 5, 'A new answer');
  expect(textsIn(telegram, 5)).toEqual(['A new answer']);
  expect((await deployment.status()).connections[0].tasks).toEqual([
    'telegram-poll-telegram',
    'telegram-watchdog-telegram',
  ]);
});
