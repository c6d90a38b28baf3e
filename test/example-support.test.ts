import { readdirSync, readFileSync } from 'node:fs';
import {
  type FakeEmail,
  type FakeModel,
  type FakeModelRequest,
  type FakePlatform,
  type FakeSlack,
  type FakeTwilio,
  type FakeWhatsApp,
  lastUserText,
  startFakeEmail,
  startFakeModel,
  startFakeSlack,
  startFakeTwilio,
  startFakeWhatsApp,
  until,
} from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  AdminClient,
  agentOn,
  closedAtEnd,
  type Deployment,
  type Files,
  gatehouse,
  jsonOf,
  pointAt,
  ROOT,
  startBot,
} from './support/index.js';

const EXAMPLE = `${ROOT}examples/support`;
const read = (file: string) => readFileSync(`${EXAMPLE}/${file}`, 'utf8');
const agent = JSON.parse(read('agent.json'));
const STAFF = 1;

let slack: FakeSlack;
let whatsapp: FakeWhatsApp;
let sms: FakeTwilio;
let email: FakeEmail;
let model: FakeModel;
let deployment: Deployment;
let owner: AdminClient;

function respond(request: FakeModelRequest) {
  const last = request.messages.at(-1);
  if (last?.role === 'tool') return `Done: ${last.content as string}`;
  const text = lastUserText(request).trim().split('\n').at(-1) ?? '';
  const [, amount, order] = /^refund (\d+) on (\w+)/.exec(text) ?? [];
  const reasoning = 'A private thought';
  if (order) return { reasoning, toolCalls: [{ name: 'refund', arguments: { order, amount: Number(amount) } }] };
  if (text === 'a person, please')
    return { toolCalls: [{ name: 'call_staff', arguments: { reason: 'A broken vase.' } }] };
  return text === 'break' ? { status: 400, text: 'A private cause' } : { reasoning, text: `re ${text}` };
}

beforeAll(async () => {
  [slack, whatsapp, sms, email, model] = await Promise.all([
    closedAtEnd(startFakeSlack()),
    closedAtEnd(startFakeWhatsApp()),
    closedAtEnd(startFakeTwilio()),
    closedAtEnd(startFakeEmail()),
    closedAtEnd(startFakeModel({ respond })),
  ]);
  const files: Files = { 'agent.json': { ...agent, model: agentOn(model).model } };
  for (const tool of readdirSync(`${EXAMPLE}/tools`)) files[`tools/${tool}`] = read(`tools/${tool}`);
  for (const [name, { connection }] of Object.entries({ slack, whatsapp, sms, email }))
    files[`gateways/${name}.json`] = { ...JSON.parse(read(`gateways/${name}.json`)), ...connection, pacing: false };
  const started = await startBot(files, { ...slack.env, ...whatsapp.env, ...sms.env, ...email.env });
  deployment = started.deployment;
  pointAt(started.bot, whatsapp, 'whatsapp');
  pointAt(started.bot, sms, 'sms');
  owner = new AdminClient(started.bot, (await jsonOf(deployment, 'token', 'create')).secret);
});

const signedUrl = `${agent.publicUrl}/webhooks/twilio/sms`;
const say = (platform: FakePlatform, thread: number, text: string) =>
  platform.say({ thread, text, signedUrl } as never).accepted();
const sees = (platform: FakePlatform, thread: number, words: string) =>
  until(() => platform.shown(thread).find(({ text }) => text.includes(words)));

async function press(words: string, label: string, from: number) {
  const message = await sees(slack, STAFF, words);
  const value = message.buttons.find((button) => button.label === label)?.value ?? '';
  await slack.press({ thread: STAFF, group: true, from, message, value }).accepted();
  await deployment.stored();
}

it('is sound as it stands, and its page shows its files', async () => {
  expect((await gatehouse(['check', EXAMPLE])).code).toBe(0);
  const page = readFileSync(`${ROOT}docs/examples/support.md`, 'utf8').replace(/\s/g, '');
  for (const file of ['agent.json', 'tools/refund.ts', 'tools/call_staff.ts'])
    expect(page).toContain(read(file).replace(/\s/g, ''));
});

it('keeps a customer on each channel talking until two of the staff approve, and shows them nothing internal', async () => {
  for (const [order, customers] of Object.entries({ W1: whatsapp, S1: sms, E1: email })) {
    await say(customers, 1, `refund 250 on ${order}`);
    await sees(customers, 1, agent.approvals.refund.waitingText);
    await say(customers, 1, 'approve');
    await sees(customers, 1, 're approve');

    for (const from of [9, 1, 1]) await press(order, 'Approve', from);
    expect(await deployment.count('approvals WHERE outcome IS NULL')).toBe(1);
    await press(order, 'Approve', 2);
    await sees(customers, 1, `Refunded 250 on order ${order}`);

    await say(customers, 1, '/help');
    await sees(customers, 1, 'starts a new conversation');
    await say(customers, 1, 'break');
    await sees(customers, 1, 'Sorry');
    expect(customers.shown(1)).toHaveLength(5);
    expect(JSON.stringify(customers.shown(1))).not.toMatch(
      /private|Approval needed|amount|\/open\/|console|\/link|\/ticket|U0000/,
    );
  }
  await sees(slack, STAFF, 'work has failed');
});

it('refunds a small amount unasked', async () => {
  await say(sms, 2, 'refund 20 on S2');
  await sees(sms, 2, 'Refunded 20 on order S2');
  expect(JSON.stringify(slack.shown(STAFF))).not.toContain('S2');
});

it('calls staff once, lets them answer, and takes the thread back knowing what was said', async () => {
  await say(whatsapp, 3, 'a person, please');
  await sees(whatsapp, 3, 'Staff have been called');
  const call = await sees(slack, STAFF, 'A broken vase');
  const { id } = await owner.conversationTitled('a person, please');
  expect(call.text).toContain(`${agent.publicUrl}/open/workspaces/default/channels/${id}`);

  await press('A broken vase', 'Hand back', 9);
  await press('A broken vase', 'Take over', 1);
  await say(whatsapp, 3, 'it is blue');
  await deployment.stored();
  const ann = await owner.invite('member', { name: 'Ann' });
  await ann.ok('POST', `conversations/${id}/messages`, { text: 'A new one is on its way' });
  await sees(whatsapp, 3, 'on its way');
  await press('has taken over', 'Hand back', 2);
  await say(whatsapp, 3, 'when?');
  await sees(whatsapp, 3, 're when?');

  const shown = model.requests.at(-1)?.messages.map(({ content }) => content);
  expect(shown?.slice(-3)).toEqual(['it is blue', 'Ann (staff): A new one is on its way', 'when?']);
  expect(whatsapp.shown(3)).toHaveLength(3);
  expect(slack.shown(STAFF).filter(({ text }) => text.includes('waiting for a person'))).toHaveLength(1);
});

it('lets staff take over from a request for approval, and no customer hand back', async () => {
  await say(whatsapp, 4, 'refund 900 on W4');
  const message = await sees(whatsapp, 4, agent.approvals.refund.waitingText);
  await press('W4', 'Take over', 3);
  const [{ conversation }] = await owner.list('handoffs');

  await whatsapp.press?.({ thread: 4, message, value: `thread:resume:${conversation}` }).accepted();
  await sees(whatsapp, 4, 'You may not do that');
  expect(await owner.list('handoffs')).toHaveLength(1);
});
