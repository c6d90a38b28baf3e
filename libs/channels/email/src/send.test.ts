import { failureOf, MailHarness, outgoingFile, samplePdf, samplePng, startFakeEmail } from '@gatehouse/testing';
import { afterAll, expect, it } from '@jest/globals';
import email from './index.js';

const fake = await startFakeEmail({ maxBytes: 100_000 });
const bot = new MailHarness(email, fake, { env: { EMAIL_FROM_ADDRESS: '"The Shop" <bot@example.com>' } });
afterAll(() => bot.stop().then(() => fake.close()));

const { address } = bot.channel.addressOf('person1@example.org');

it('answers in the thread, marked as automatic, with text and HTML', async () => {
  const headers = { Subject: 'RE: AW: =?utf-8?Q?Gr=C3=BC=C3=9Fe?=', 'Message-ID': '<c@x>', References: '<a@x> <b@x>' };
  const { replyTo } = await bot.hear({ headers, text: 'hello' });
  const mail = await bot.write(replyTo, '**Yes**, see [this](https://example.org).\n\n| a | b |\n|-|-|\n| 1 | 2 |', {
    key: 'k.1',
  });
  expect(mail).toMatchObject({
    from: { name: 'The Shop', address: 'bot@example.com' },
    subject: 'Re: Grüße',
    messageId: '<gatehouse.k.1@example.com>',
    inReplyTo: '<c@x>',
    references: '<a@x> <b@x> <c@x>',
    text: expect.stringMatching(/^Yes, see this \(https:\/\/example.org\).\n\na +b\n1 +2\s*$/),
    html: expect.stringContaining('<strong>Yes</strong>'),
  });
  expect(mail.source).toContain('Auto-Submitted: auto-replied');
  expect(mail.source).toContain('X-Auto-Response-Suppress: All');
});

it('keeps the root and the latest ids of a long thread', async () => {
  const References = Array.from({ length: 100 }, (_, index) => `<${index}@x>`).join('\r\n ');
  const { replyTo } = await bot.hear({ headers: { References, 'Message-ID': '<last@x>' }, text: 'hello' });
  expect((await bot.write(replyTo, 'hi')).references).toMatch(/^<0@x> <82@x> .* <99@x> <last@x>$/);
});

it('lets no subject or file name add a header', async () => {
  const { replyTo } = await bot.hear({ headers: { Subject: '=?utf-8?Q?Hi=0D=0ABcc:_other@example.net?=' } });
  const file = outgoingFile({
    ...samplePdf(),
    name: 'a\r\nBcc: other@example.net',
    type: 'a/b\r\nBcc: other@example.net',
  });
  const mail = await bot.write(replyTo, 'hi', { files: [file] });
  expect(mail.envelope.to).toEqual(['person1@example.org']);
  expect(mail.source).not.toMatch(/^Bcc:/im);
});

it('sends all the files of a turn in one mail, and names those that do not fit', async () => {
  const huge = { ...outgoingFile(samplePdf()), name: '<huge>.pdf', size: 17_999_000 };
  const mail = await bot.write(address, 'Here', {
    files: [outgoingFile(samplePng()), huge, outgoingFile(samplePdf())],
  });
  expect(mail.attachments).toMatchObject([
    { filename: 'chart.png', mimeType: 'image/png' },
    { filename: 'report.pdf' },
  ]);
  expect(mail.text).toContain('Could not be attached: <huge>.pdf');
  expect(bot.channel.files.takes({ ...huge, size: 19_000_000 }, address)).toBe(false);
});

it('still delivers the text when the server refuses the files', async () => {
  const mail = await bot.write(address, 'Here', { files: [outgoingFile(samplePdf(200_000))] });
  expect(mail).toMatchObject({
    attachments: [],
    text: expect.stringMatching(/Here\s+Could not be attached: report.pdf/),
  });
});

it('sends nothing when a file cannot be read to its end', async () => {
  async function* open() {
    yield Buffer.from('start');
    throw new Error('The store is away');
  }
  const before = fake.sent.length;
  const failure = await failureOf(bot.write(address, 'Here', { files: [{ ...outgoingFile(samplePdf()), open }] }));
  expect([failure.kind, fake.sent.length]).toEqual(['retry', before]);
});

it.each([
  ['451 4.7.1 Greylisted', 'retry'],
  ['421 4.3.2 Shutting down', 'retry'],
  ['550 5.4.5 Daily user sending limit exceeded', 'retry'],
  ['554 5.7.1 Relay access denied', 'rejected'],
  ['530 5.7.0 Authentication required', 'credentials'],
] as const)('calls %j "%s", in the words of the server', async (line, kind) => {
  fake.failSends(line);
  expect(await failureOf(bot.write(address, 'hi'))).toMatchObject({ kind, message: expect.stringContaining(line) });
});

it('blames the set-up when the account may not send as fromAddress', async () => {
  const other = new MailHarness(email, fake, { env: { EMAIL_FROM_ADDRESS: 'boss@example.com' } });
  expect(await failureOf(other.write(address, 'hi'))).toMatchObject({
    kind: 'credentials',
    fix: expect.stringContaining('fromAddress'),
  });
});
