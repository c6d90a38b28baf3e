import {
  composeMail,
  failureOf,
  type FakeEmail,
  MailHarness,
  memoryState,
  startFakeEmail,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, expect, it } from '@jest/globals';
import email from './index.js';
import { MAX_READ_FAILURES } from './reader.js';

const DAY_MS = 24 * 60 * 60_000;

let fake: FakeEmail;
let bot: MailHarness;
beforeEach(async () => {
  fake = await startFakeEmail();
  bot = new MailHarness(email, fake, { settings: { pollIntervalSeconds: 3600 } });
});
afterEach(() => bot.stop().then(() => fake.close()));

const texts = (harness = bot) => harness.stored.map((event) => event.kind === 'message' && event.text);
const idling = () => until(() => fake.imap.commands.at(-1)?.endsWith(' IDLE\r\n'));

it('leaves alone 3000 unread mails from before its first start', async () => {
  for (let count = 0; count < 3000; count++) fake.inbox.add(composeMail({ text: 'old' }));
  await bot.hear({ text: 'new' });
  expect(texts()).toEqual(['new']);
});

it('takes the mail that came while it was down, once and in order, on another replica', async () => {
  const state = memoryState();
  const first = new MailHarness(email, fake, { state });
  await first.hear({ text: 'before' });
  await first.stop();
  for (const text of ['one', 'two']) fake.inbox.add(composeMail({ text }));

  bot = new MailHarness(email, fake, { state });
  await bot.receive(fake.deliver({ text: 'three' }));
  expect(texts()).toEqual(['one', 'two', 'three']);
});

it('hears of new mail by IDLE, long before a poll', async () => {
  bot.listen();
  await idling();
  expect(await bot.hear({ text: 'hello' })).toMatchObject({ text: 'hello' });
});

it('finds mail by the poll when IDLE says nothing', async () => {
  fake.imap.isIdleDeaf = true;
  bot = new MailHarness(email, fake, { settings: { pollIntervalSeconds: 1.5 } });
  bot.listen();
  await idling();
  expect(await bot.hear({ text: 'hello' })).toMatchObject({ text: 'hello' });
  expect([...bot.tasks]).toEqual(['poll']);
});

it('goes on in a rebuilt inbox, where a new mail has UID 1', async () => {
  for (const text of ['one', 'two']) await bot.hear({ text });
  await bot.stop();
  fake.inbox.recreate();
  fake.inbox.add(composeMail({ text: 'three' }));
  await bot.receive(fake.deliver({ text: 'four' }));
  expect(texts()).toEqual(['one', 'two', 'three', 'four']);
});

it('gives restored mail the ids that it had, and leaves old mail alone', async () => {
  const mail = composeMail({ text: 'recent' });
  const { platformId } = await bot.hear(mail);
  await bot.stop();
  fake.inbox.recreate();
  fake.inbox.add(composeMail({ text: 'came earlier' }), new Date(Date.now() - 60_000));
  fake.inbox.add(composeMail({ text: 'old', headers: { Date: new Date(Date.now() - 30 * DAY_MS).toUTCString() } }));
  fake.inbox.add(mail);
  expect(await bot.receive(fake.deliver({ text: 'new' }))).toMatchObject([{ platformId }, { text: 'new' }]);
});

it('ends with a retry when the link breaks in IDLE', async () => {
  const { ended } = bot.listen();
  await idling();
  fake.imap.cut();
  expect((await failureOf(ended)).kind).toBe('retry');
});

it.each([/BODY.PEEK\[HEADER\]/, /BODYSTRUCTURE/, /BODY.PEEK\[TEXT\]/])(
  'loses no mail when the link breaks at %s',
  async (command) => {
    fake.imap.cutsAt = command;
    const delivery = fake.deliver({ text: 'hello' });
    expect((await failureOf(bot.listen().ended)).kind).toBe('retry');
    fake.imap.cutsAt = undefined;
    expect(await bot.receive(delivery)).toMatchObject([{ text: 'hello' }]);
  },
);

it('passes over a mail on which the server hangs up every time', async () => {
  fake.imap.cutsAt = /UID FETCH 1 /;
  fake.deliver({ text: 'damaged' });
  for (let attempt = 0; attempt < MAX_READ_FAILURES; attempt++) await failureOf(bot.listen().ended);
  await bot.hear({ text: 'next' });
  expect(texts()).toEqual(['next']);
  expect(bot.logs.join()).toContain('could not be read');
});

it('loses no other mail to a damaged one in a rebuilt inbox', async () => {
  await bot.listen().healthy();
  await bot.stop();
  fake.inbox.recreate();
  for (const text of ['damaged', 'sound']) fake.inbox.add(composeMail({ text }));
  fake.imap.cutsAt = /UID FETCH 1 /;
  await until(() => bot.listen() && bot.stored.length);
  expect(texts()).toEqual(['sound']);
});

it('leaves a dropped mail unread', async () => {
  await bot.listen().healthy();
  const name = fake.inbox.add(composeMail({ headers: { Precedence: 'bulk' } }));
  await bot.hear({ text: 'next' });
  expect(fake.inbox.isSeen(name)).toBe(false);
});

it('answers Cc when asked to', async () => {
  bot = new MailHarness(email, fake, { settings: { answerCc: true } });
  const headers = { To: 'person2@example.org', Cc: 'bot@example.com' };
  expect(await bot.hear({ headers, text: 'hello' })).toMatchObject({ text: 'hello' });
});

it('closes its connection when it ends', async () => {
  await bot.listen().healthy();
  await bot.stop();
  expect(await until(() => fake.imap.openConnections === 0)).toBe(true);
});
