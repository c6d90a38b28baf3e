import { type FakePlatform, type FakeTelegram, startFakeGitHub, startFakeTelegram, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  openTo,
  ProgramThread,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
} from './support/index.js';

const HOSTILE = { amount: 9, note: `</code> \`\`\` @everyone \u202E ${'long '.repeat(1500)}end` };

let telegram: FakeTelegram;
let github: FakePlatform;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  const model = await startObedientModel();
  model.respond = (request) =>
    request.messages.at(-1)?.content === 'hostile'
      ? { toolCalls: [{ name: 'refund', arguments: HOSTILE }] }
      : obey(request);
  [telegram, github] = [await closedAtEnd(startFakeTelegram()), await closedAtEnd(startFakeGitHub())];
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/telegram.json': openTo(telegram, { allowFrom: [telegram.senderId(1)] }),
      'gateways/github.json': openTo(github, { allowFrom: [github.senderId(1), github.senderId(2)] }),
      'gateways/scripted.json': { type: 'mock', allowFrom: ['ada'], script: ['reject', 'approve'] },
      ...toolFile('refund', { more: 'approval: true' }),
    },
    { ...telegram.env, ...github.env },
  ));
  github.webhookUrl = `${bot.url}/webhooks/github`;
});

const shown = (platform: FakePlatform, thread: number, pattern: RegExp) =>
  until(() => platform.shown(thread).find(({ text }) => pattern.test(text)));

it('shows buttons on Telegram, heeds only the requester, and replaces them with the outcome', async () => {
  const place = { thread: 1, group: true };
  telegram.say({ ...place, text: 'refund 1' });
  const message = await shown(telegram, 1, /Approval needed/);
  const [approve] = message.buttons;
  expect(message.buttons.map(({ label }) => label)).toEqual(['Approve', 'Reject']);
  const press = (value = '', from = 1) => telegram.press?.({ ...place, from, message, value });

  press(approve?.value, 2);
  await shown(telegram, 1, /You may not decide/);
  press('approve:Z9ZZZ');
  await shown(telegram, 1, /no such request/);
  press(approve?.value.replace('approve', 'approve_always'));
  await shown(telegram, 1, /only these decisions/);
  expect(runsIn(deployment.folder)).not.toContain('refund 1');

  press(approve?.value);
  await shown(telegram, 1, /did refund 1/);
  expect(telegram.shown(1)[0]).toMatchObject({
    id: message.id,
    buttons: [],
    text: expect.stringMatching(/amount[^]*approved by /),
  });
  press(approve?.value);
  await shown(telegram, 1, /already been decided/);
  expect(runsIn(deployment.folder).filter((run) => run === 'refund 1')).toHaveLength(1);
});

it('shows long and hostile arguments whole, as text, with the buttons after them', async () => {
  telegram.say({ thread: 2, text: 'hostile' });
  const message = await until(() => telegram.shown(2).find(({ buttons }) => buttons.length > 0));
  const before = telegram.shown(2).slice(0, -1);
  const text = before.map((part) => part.text).join('');

  expect(text.match(/long/g)).toHaveLength(1500);
  expect(text).toContain('&lt;/code&gt; ``` @everyone \\u202e');
  telegram.press?.({ thread: 2, message, value: message.buttons[1]?.value ?? '' });
  await shown(telegram, 2, /rejected by/);
  expect(telegram.shown(2).slice(0, before.length)).toEqual(before);
});

it('asks for the code with a bare decision that was written before the request', async () => {
  telegram.say({ thread: 3, text: 'refund 5' });
  await shown(telegram, 3, /Approval needed/);
  const earlier = { date: Math.floor(Date.now() / 1000) - 600 };

  telegram.sayWith({ thread: 3, text: 'approve' }, earlier);
  const code = /add its code: (\w+)/.exec((await shown(telegram, 3, /add its code/)).text)?.[1];
  expect(runsIn(deployment.folder)).not.toContain('refund 5');
  telegram.sayWith({ thread: 3, text: `approve ${code}` }, earlier);
  await shown(telegram, 3, /did refund 5/);
});

it('lists keywords on GitHub, takes them only with the mention, and edits the request', async () => {
  await github.say({ thread: 1, text: 'refund 2' }).accepted();
  const prompt = await shown(github, 1, /Approval needed/);
  const code = /`@\S+ approve (\w+)`/.exec(prompt.text)?.[1];

  await github.say({ thread: 1, text: `reject ${code}`, mention: false }).accepted();
  await github.say({ thread: 1, from: 2, text: `approve ${code}` }).accepted();
  await shown(github, 1, /You may not decide/);
  const decision = github.say({ thread: 1, text: `approve ${code}` });
  await decision.accepted();
  await decision.accepted();

  await shown(github, 1, /did refund 2/);
  expect(github.shown(1)).toHaveLength(3);
  expect(github.shown(1)[0]?.text).toMatch(/"amount": 2[^]*approved by /);
  expect(github.shown(1)[0]?.text).not.toContain('Answer with');
});

it("answers a mock connection's requests from its script", async () => {
  const chat = new ProgramThread(bot, 'scripted');
  await chat.say('refund 3, then refund 4');
  expect((await chat.nth('reply')).text).toMatch(/rejected. \| did refund 4$/);
});
