import { PassThrough } from 'node:stream';
import { type FakeSlack, startFakeSlack, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  openTo,
  runsIn,
  type ScriptedModel,
  startBot,
  startScriptedModel,
  tell,
  textsUpTo,
  toolFile,
} from './support/index.js';

let slack: FakeSlack;
let model: ScriptedModel;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  slack = await closedAtEnd(startFakeSlack());
  for (const from of [1, 2]) slack.api.users.set(slack.senderId(from), { real_name: `Person${from}` });
  slack.api.users.set(slack.senderId(3), { team_id: 'T0OTHER01' });
  ({ deployment } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/slack.json': openTo(slack, { allowFrom: [slack.senderId(1), `team:${slack.bot.team}`] }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    slack.env,
  ));
});

/** Asks, and waits until the first words of the answer are in a stream. */
async function streaming(thread: number) {
  const answer = new PassThrough({ objectMode: true });
  model.on(`question ${thread}`, { text: answer });
  await tell(slack, { thread, text: `question ${thread}` });
  answer.write('One two ');
  await until(() => slack.shown(thread).some(({ text, growing }) => growing && text.includes('two')));
  return answer;
}

const ended = (thread: number) => until(() => !slack.isTyping(thread) && !slack.shown(thread).some((m) => m.growing));

it('answers a mention once, follows that thread with no mention, and stays out of others', async () => {
  await tell(slack, { thread: 1, group: true, mention: false, text: 'lunch?' });
  await tell(slack, { thread: 1, group: true, mention: false, text: 'yes' });
  await tell(slack, { thread: 2, group: true, text: 'hello' });
  await textsUpTo(slack, 2, 're hello');
  await tell(slack, { thread: 2, group: true, from: 2, mention: false, text: 'more' });
  expect(await textsUpTo(slack, 2, 're more')).toEqual(['re hello', 're more']);
  expect(slack.shown(1)).toEqual([]);
});

it("refuses someone of another workspace with a real reply in their message's thread", async () => {
  const events = slack.write({ thread: 3, group: true, from: 3, text: 'let me in' });
  slack.pushEvents(events);
  await until(() => slack.shown(3).length);
  expect(slack.api.workspace.entriesIn(3)[1]?.message.thread_ts).toBe(events[0]?.ts);
  expect(model.callsFor('let me in')).toEqual([]);
});

it('asks for approval with buttons, and runs the tool once one is pressed', async () => {
  model.on('refund it', { toolCalls: [{ name: 'refund', arguments: { amount: 4 } }] }, 'Refunded');
  await tell(slack, { thread: 4, text: 'refund it' });
  const message = await until(() => slack.shown(4).find(({ buttons }) => buttons.length > 0));
  slack.press({ thread: 4, message, value: message.buttons[0]?.value ?? '' });
  await textsUpTo(slack, 4, 'Refunded');
  expect(runsIn(deployment.folder)).toEqual(['refund 4']);
  expect(slack.shown(4).flatMap(({ buttons }) => buttons)).toEqual([]);
});

it('streams an answer under its card, and pings nobody', async () => {
  (await streaming(5)).end('<!channel>');
  await ended(5);
  expect(slack.shown(5)).toMatchObject([{ text: 'One two <\u200b!channel>', card: { title: 'question 5' } }]);
});

it('shows the whole answer once when Slack ends the stream midway', async () => {
  const answer = await streaming(6);
  slack.expireStreams(6);
  answer.write('three ');
  await until(() => slack.shown(6)[0]?.text.includes('three'));
  answer.end('four');
  expect(await textsUpTo(slack, 6, 'One two three four')).toHaveLength(1);
});

it('ends the turn and the status on the stop button', async () => {
  await streaming(7);
  slack.pressStop({ thread: 7 });
  await ended(7);
  await tell(slack, { thread: 7, text: 'next' });
  expect(await textsUpTo(slack, 7, 're next')).toContain('re next');
});

it('answers a message that Slack never delivered, once the socket is back', async () => {
  await tell(slack, { thread: 8, text: 'before' });
  await textsUpTo(slack, 8, 're before');
  slack.write({ thread: 8, text: 'missed' });
  slack.sockets.cut();
  expect(await textsUpTo(slack, 8, 're missed')).toEqual(['re before', 're missed']);
});

it('answers a slash command to its sender alone', async () => {
  await slack.command({ thread: 9, group: true, text: '' }).accepted();
  const answer = await until(() => slack.api.privateAnswers[0]);
  expect(answer).toMatchObject({ user: slack.senderId(1), text: expect.stringContaining('/gatehouse ') });
  expect(slack.shown(9)).toEqual([]);
});
