import {
  bounceDraft,
  type FakeEmail,
  loopbackCertificate,
  replyDraft,
  startFakeEmail,
  until,
} from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  botFolder,
  closedAtEnd,
  type Deployment,
  openTo,
  runsIn,
  type Service,
  startBot,
  startObedientModel,
  toolFile,
} from './support/index.js';

let mail: FakeEmail;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  const certificate = loopbackCertificate(botFolder());
  mail = await closedAtEnd(startFakeEmail({ certificate, oauth: true }));
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(await startObedientModel()),
      'gateways/mail.json': openTo(mail, { allowFrom: [1, 2, 3].map((from) => mail.senderId(from)) }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    { ...mail.env, NODE_EXTRA_CA_CERTS: certificate.file },
  ));
});

const sentWith = (pattern: RegExp) => until(() => mail.sent.find(({ text }) => pattern.test(text ?? '')));

it('answers a verified mail over TLS, and neither a forged nor an automatic one', async () => {
  const reports = ['fail', 'pass'].map((verdict) => `mx.example.com; dmarc=${verdict} header.from=example.org`);
  mail.deliver({ text: 'forged', headers: { 'Authentication-Results': reports } });
  mail.deliver({ text: 'out of office', headers: { 'Auto-Submitted': 'auto-replied' } });
  mail.say({ thread: 1, text: 'hello' });

  const reply = await sentWith(/echo: hello/);
  await deployment.settled();
  expect(mail.sent).toEqual([reply]);
  expect(reply).toMatchObject({ subject: 'Re: A question', overTls: true, envelope: { to: [mail.senderId(1)] } });
  await bot.prints(/Dropped a mail.*dmarc=fail/);

  mail.deliver(bounceDraft(reply));
  await bot.prints(/The mailbox is full/);
});

it('asks again after an unclear answer, and runs the tool after a clear one', async () => {
  mail.say({ thread: 2, from: 2, text: 'refund 150' });
  const request = await sentWith(/Approval needed/);
  expect(request.subject).toMatch(/^Re: A question \[gatehouse:[\w-]+\]$/);

  mail.deliver(replyDraft(request, 'Let me think', 2));
  const again = await sentWith(/could not read that as a decision/);
  expect(runsIn(deployment.folder)).toEqual([]);

  mail.deliver(replyDraft(again, 'Approve\n\nThanks', 2));
  await sentWith(/did refund 150/);
  expect(runsIn(deployment.folder)).toEqual(['refund 150']);
});

it('answers once what came while it was down', async () => {
  await deployment.settled();
  await bot.stop();
  const before = mail.sent.length;
  mail.say({ thread: 3, from: 3, text: 'anyone there' });

  bot = await deployment.up();
  await sentWith(/echo: anyone there/);
  await deployment.settled();
  expect(mail.sent).toHaveLength(before + 1);
});
