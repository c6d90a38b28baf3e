import { type FakeWhatsApp, startFakeWhatsApp, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  openTo,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  tell,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

let sales: FakeWhatsApp;
let support: FakeWhatsApp;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  const model = await startObedientModel();
  model.respond = (request) =>
    request.messages.at(-1)?.content === 'long'
      ? { toolCalls: [{ name: 'refund', arguments: { amount: 9, note: 'word '.repeat(300) } }] }
      : obey(request);
  [sales, support] = [await closedAtEnd(startFakeWhatsApp('111')), await closedAtEnd(startFakeWhatsApp('222'))];
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/sales.json': openTo(sales, {
        allowFrom: ['+44*', sales.phone(5)],
        reopenTemplate: { name: 'come_back', language: 'en' },
      }),
      'gateways/support.json': openTo(support, { allowFrom: ['+1*', support.senderId(1)] }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    { ...sales.env, ...support.env },
  ));
  sales.webhookUrl = support.webhookUrl = `${bot.url}/webhooks/whatsapp-cloud`;
});

it('answers the handshake with the challenge as plain text, for the right token alone', async () => {
  const ask = (token?: string) =>
    bot.get(`/webhooks/whatsapp-cloud?hub.mode=subscribe&hub.challenge=42&hub.verify_token=${token}`);
  const { status, text, headers } = await ask(sales.env.WHATSAPP_VERIFY_TOKEN);
  expect([status, text, headers.get('content-type')]).toEqual([200, '42', expect.stringContaining('text/plain')]);
  expect((await ask('wrong')).status).toBe(403);
});

it('answers each message of a batch once, from the number that it was sent to, if its sender is admitted', async () => {
  const foreign = sales.change({ thread: 1, text: 'not ours' });
  foreign.value.metadata = { phone_number_id: '333' };
  const batch = sales.notify(
    [sales.change({ thread: 1, text: 'one' }, { thread: 2, text: 'two' }), foreign],
    [support.change({ thread: 1, text: 'three' }, { thread: 2, text: 'stranger' })],
  );
  expect([await batch.accepted(), await batch.accepted()]).toEqual([true, true]);
  await deployment.settled();

  const texts = [sales, support].flatMap((number) => [textsIn(number, 1), textsIn(number, 2)]);
  expect(texts).toEqual([['echo: one'], ['echo: two'], ['echo: three'], [expect.not.stringContaining('echo')]]);
  expect(await deployment.count('messages')).toBe(4);
});

it('shows a reply that fails later as failed, with the code, and does not send it again', async () => {
  sales.api.bounces.push(131047);
  await tell(sales, { thread: 3, text: 'bounce' });
  await deployment.settled();
  for (const receipt of sales.receipts()) await receipt.accepted();

  await until(() => deployment.count("deliveries WHERE state = 'failed' AND error LIKE '%131047%'"));
  await deployment.settled();
  expect(sales.api.posted.filter(({ text }) => text?.body === 'echo: bounce')).toHaveLength(1);
  expect((await deployment.command('status')).stdout).toMatch(/^\d{4}-\S+ +sales +bounced +.*131047/m);
});

it('holds a late reply behind the template until the person writes', async () => {
  await sales.say({ thread: 4, text: 'old', at: Date.now() - 25 * 3600_000 }).accepted();
  await until(() => deployment.count("deliveries WHERE part ? 'parkedAt'"));
  await tell(sales, { thread: 4, text: 'back' });
  expect(await textsUpTo(sales, 4, 'echo: back')).toEqual(['[template come_back]', 'echo: old', 'echo: back']);
});

it('shows a long request whole before its buttons, and runs the tool on a tap', async () => {
  await tell(sales, { thread: 5, text: 'long' });
  const message = await until(() => sales.shown(5).find(({ buttons }) => buttons.length > 0));
  expect(sales.shown(5)[0]?.text.match(/word/g)).toHaveLength(300);

  await sales.press?.({ thread: 5, message, value: message.buttons[0]?.value ?? '' }).accepted();
  await textsUpTo(sales, 5, 'results: did refund 9');
  expect(runsIn(deployment.folder)).toEqual(['refund 9']);
});
