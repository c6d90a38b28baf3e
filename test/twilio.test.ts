import { type FakeTwilio, lastUserText, startFakeTwilio, until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  closedAtEnd,
  type Deployment,
  obey,
  openTo,
  pointAt,
  type Service,
  startBot,
  startObedientModel,
  tell,
  textsIn,
  textsUpTo,
  toolFile,
} from './support/index.js';

const PUBLIC_URL = 'https://gw.example/hook';

let twilio: FakeTwilio;
let deployment: Deployment;
let bot: Service;
const say = (thread: number, text: string) => twilio.say({ thread, text, signedUrl: PUBLIC_URL });
const text = (thread: number, ...texts: string[]) =>
  tell(twilio, ...texts.map((each) => ({ thread, text: each, signedUrl: PUBLIC_URL })));

beforeAll(async () => {
  const model = await startObedientModel();
  model.respond = (request) => {
    const words = /^write (\d+)/.exec(lastUserText(request))?.[1];
    return words ? 'word '.repeat(Number(words)) : obey(request);
  };
  twilio = await closedAtEnd(startFakeTwilio());
  const allowFrom = [1, 2, 3, 4, 5, 6, 7].map((from) => twilio.senderId(from));
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/sms.json': openTo(twilio, { allowFrom, publicUrl: `${PUBLIC_URL}#rc=5&rp=all`, maxParts: 3 }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    twilio.env,
  ));
  pointAt(bot, twilio, 'sms');
});

it('answers with empty TwiML, then replies once, and takes a decision by its code', async () => {
  const delivery = say(1, 'refund 1');
  const { headers, body } = delivery.request;
  const answer = await bot.post('/webhooks/twilio', body.toString(), headers as Record<string, string>);
  expect([answer.text, answer.headers.get('content-type')]).toEqual([
    '<Response></Response>',
    expect.stringContaining('text/xml'),
  ]);
  await delivery.accepted();

  const code = await until(() => /approve (\w+)/.exec(textsIn(twilio, 1).join())?.[1]);
  await text(1, `APPROVE ${code.toLowerCase()}`);
  expect(await textsUpTo(twilio, 1, 'results: did refund 1')).toHaveLength(3);
});

it('numbers the parts of a long reply, and cuts one that would take too many', async () => {
  await Promise.all([text(2, 'write 600'), text(3, 'write 6000')]);
  await deployment.settled();
  expect(textsIn(twilio, 2).map((part) => part.slice(0, 6))).toEqual(['(1/2) ', '(2/2) ']);
  expect(textsIn(twilio, 2).join().match(/word/g)).toHaveLength(600);
  expect(textsIn(twilio, 3).slice(2)).toEqual(['(3/3) The rest is too long to send here.']);
});

it('shows a reply as failed when Twilio reports it undelivered', async () => {
  await text(4, 'hi');
  await deployment.settled();
  const { url, headers, body } = twilio.report(twilio.shown(4)[0]?.id ?? '', 'undelivered', 30_034).request;
  await bot.post(`/webhooks/twilio/sms${new URL(url).search}`, body.toString(), headers as Record<string, string>);
  await until(() => deployment.count("deliveries d WHERE d::text LIKE '%failed%30034%'"));
  expect(textsIn(twilio, 4)[0]).toBe('echo: hi');
});

it('answers once what was sent while it was down, and keeps opt-outs from before and from then', async () => {
  await text(5, 'before');
  await text(6, 'STOP');
  await deployment.settled();
  await bot.stop();
  say(6, 'ignored');
  say(7, 'stop');
  say(5, 'missed');

  bot = await deployment.up();
  pointAt(bot, twilio, 'sms');
  expect(await textsUpTo(twilio, 5, 'echo: missed')).toEqual(['echo: before', 'echo: missed']);
  await text(7, 'ignored');
  await text(6, 'START', 'back');
  await deployment.settled();
  expect([textsIn(twilio, 6), textsIn(twilio, 7)]).toEqual([['echo: back'], []]);
});
