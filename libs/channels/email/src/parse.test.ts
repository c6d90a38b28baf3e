import { buffer } from 'node:stream/consumers';
import {
  bounceDraft,
  composeMail,
  type Draft,
  failureOf,
  MailHarness,
  mimePart,
  mimeParts,
  replyDraft,
  samplePdf,
  samplePng,
  startFakeEmail,
  until,
} from '@gatehouse/testing';
import { afterAll, describe, expect, it } from '@jest/globals';
import email from './index.js';

const fake = await startFakeEmail();
const bot = new MailHarness(email, fake);
afterAll(() => bot.stop().then(() => fake.close()));

const reported = (...results: string[]) => ({ 'Authentication-Results': results });
const PASS = 'mx.example.com; dmarc=pass header.from=example.org';
const download = async (attachment) => buffer(await bot.channel.download(attachment, new AbortController().signal));

describe('a mail that is dropped, with the reason in the log', () => {
  it.each<[string, Draft['headers'], RegExp]>([
    ['a pass below a failure', reported('mx.example.com; dmarc=fail header.from=example.org', PASS), /dmarc=fail/],
    ['no report', reported(), /no Authentication-Results/],
    [
      'a report of another server',
      reported('mx.example.net; dmarc=pass header.from=example.org', PASS),
      /"authServId": "mx.example.net" would fit/,
    ],
    ['an allowed address as the name', { From: '"person1@example.org" <other@example.net>' }, /pass for example.net/],
    ['two authors', { From: 'person1@example.org, person2@example.org' }, /not one plain address/],
    ['two From headers', { From: ['person1@example.org', 'person2@example.org'] }, /not one plain address/],
    ['no From', { From: undefined }, /not one plain address/],
    ['endless headers', { 'X-Filler': Array(2000).fill('x'.repeat(70)) }, /too long/],
    ['Auto-Submitted', { 'Auto-Submitted': 'auto-replied' }, /Auto-Submitted/],
    ['Precedence', { Precedence: 'Bulk' }, /Precedence/],
    ['List-Id', { 'List-Id': '<news.example.org>' }, /list-id/],
    ['an empty Return-Path', { 'Return-Path': '<>' }, /Return-Path/],
    ['a mailer daemon', { From: 'MAILER-DAEMON@example.org' }, /automatic/],
    ['its own address', { From: 'Bot@example.com' }, /own address/],
    ['another recipient', { To: 'person2@example.org' }, /To does not have/],
    ['the bot in Cc', { To: 'person2@example.org', Cc: 'bot@example.com' }, /answerCc/],
  ])('%s', async (_, headers, reason) => {
    expect(await bot.outcomeOf({ headers, text: 'hello' })).toEqual({ events: [], log: expect.stringMatching(reason) });
  });

  it('a read receipt', async () => {
    const entity = mimeParts('report; report-type=disposition-notification', [mimePart('text/plain', 'Read')]);
    expect(await bot.outcomeOf({ entity })).toEqual({ events: [], log: expect.stringMatching(/multipart.report/) });
  });

  it.each([[''], ['no header here'], [Buffer.from([0, 255, 254, 13, 13, 10, 58, 0])]])(
    'the bytes %j',
    async (bytes) => {
      expect(await bot.outcomeOf(bytes)).toEqual({ events: [], log: expect.stringContaining('Dropped a mail') });
    },
  );
});

describe('the sender', () => {
  it('is the address in lower case, and proves no account', async () => {
    const headers = {
      From: '=?utf-8?Q?J=C3=BCrgen?= <Person1@Example.ORG>',
      To: 'someone@example.org, "The Bot" <BOT+orders@example.com>',
      'Auto-Submitted': 'No',
    };
    const { sender } = await bot.hear({ headers, text: 'hello' });
    expect(sender).toEqual({ id: 'person1@example.org', name: 'Jürgen', aliases: ['person1@example.org'] });
  });

  it('alone gets the reply, whatever Reply-To and Cc say', async () => {
    const headers = { 'Reply-To': 'other@example.net', Cc: 'person2@example.org' };
    const mail = await bot.write((await bot.hear({ headers, text: 'hello' })).replyTo, 'hi');
    expect(mail.envelope.to).toEqual(['person1@example.org']);
    expect(mail.source).not.toMatch(/other@|person2@/);
  });
});

describe('a thread', () => {
  it('is the first reference, else the parent, else the mail itself, and never the subject', async () => {
    const threadOf = async (headers, from = 1) => (await bot.hear({ from, headers, text: 'hello' })).thread.key;
    const thread = await threadOf({ 'Message-ID': '<root@x>' });
    expect(await threadOf({ 'In-Reply-To': '<root@x>' })).toBe(thread);
    expect(await threadOf({ References: '<root@x>\r\n <next@x>', 'In-Reply-To': '<next@x>' })).toBe(thread);
    expect(await threadOf({ Subject: 'Re: A question' })).not.toBe(thread);
    expect(await threadOf({ References: '<root@x>' }, 2)).not.toBe(thread);
  });

  it("goes on in a reply that names only the bot's mail, for its recipient alone", async () => {
    const first = await bot.hear({ text: 'hello' });
    const headers = { 'In-Reply-To': (await bot.write(first.replyTo, 'hi')).messageId };
    expect((await bot.hear({ headers, text: 'more' })).thread).toEqual(first.thread);
    expect((await bot.hear({ from: 2, headers, text: 'more' })).thread).not.toEqual(first.thread);
  });

  it('that the bot began takes the replies', async () => {
    const { thread, address } = bot.channel.addressOf('Person1@example.org');
    const mail = await bot.write(address, '# Your report\n\nAll is well.');
    expect(mail).toMatchObject({ subject: 'Your report', envelope: { to: ['person1@example.org'] } });
    expect(mail.source).toContain('Auto-Submitted: auto-generated');
    expect((await bot.hear(replyDraft(mail, 'thanks'))).thread).toEqual(thread);
  });

  it('tells mails with no Message-ID apart, and two senders who use the same one', async () => {
    const mails = [undefined, undefined, '<same@x>', '<same@x>'].map((id, index) => ({
      from: 1 + Math.floor(index / 3),
      headers: { 'Message-ID': id, Subject: `Mail ${index}` },
    }));
    const ids = new Set();
    for (const mail of mails) ids.add((await bot.hear(mail)).platformId);
    expect(ids.size).toBe(4);
  });
});

describe('the text', () => {
  it('has the subject as its context, or is the subject where there is no other', async () => {
    expect(await bot.hear({ text: 'hello' })).toMatchObject({ text: 'hello', context: 'Subject: A question' });
    expect(await bot.hear({ text: '' })).toMatchObject({ text: 'A question' });
  });

  it("leaves out the quote of the bot's mail, and keeps as context one that the bot has not seen", async () => {
    const mail = await bot.write((await bot.hear({ text: 'hello' })).replyTo, 'the old answer');
    const reply = await bot.hear(replyDraft(mail, 'and then?'));
    expect([reply.text, reply.context]).toEqual(['and then?', undefined]);
    const joined = await bot.hear(replyDraft(mail, 'is this right?', 2));
    expect(joined).toMatchObject({ text: 'is this right?', context: expect.stringContaining('> the old answer') });
  });

  it('keeps a mail that is pasted into a reply', async () => {
    const mail = await bot.write((await bot.hear({ text: 'hello' })).replyTo, 'which order?');
    const pasted = 'This one:\n\nFrom: Shop <shop@example.net>\nSent: Monday\n\nYour order';
    const text = `${pasted}\n\nFrom: Bot <bot@example.com>\nSent: Tuesday\n\nwhich order?`;
    expect((await bot.hear({ ...replyDraft(mail, ''), text })).text).toBe(pasted);
  });

  it('keeps a forwarded mail whole', async () => {
    const text = 'See below\n\nFrom: Shop <shop@example.net>\nSent: Monday\n\nYour order';
    const headers = { Subject: 'FW: Order', References: '<order@x>' };
    expect((await bot.hear({ headers, text })).text).toBe(text);
  });

  it.each([undefined, ' \n'])('comes from the HTML when the plain text is %j', async (text) => {
    const html = `<html><head><title>T</title><style>p{color:red}</style></head><body><script>x()</script>
      <p>Gr&uuml;&szlig;e, see <a href="https://example.org/a">this</a><img src="https://example.org/pixel"></p>
      <table><tr><td>one</td><td>two</td></tr></table>
      <div>On Mon, 2 Mar 2026, Bot &lt;bot@example.com&gt; wrote:</div><blockquote>old words</blockquote></body></html>`;
    expect((await bot.hear({ text, html })).text).toBe('Grüße, see this (https://example.org/a)\n\none two');
  });

  it('comes from HTML that is nested without end', async () => {
    const html = `${'<blockquote><ul><li>'.repeat(20_000)}deep words`;
    expect((await bot.hear({ html })).text).toBe('deep words');
  });

  it('is decoded from its charset and transfer encoding, and flowed lines are joined', async () => {
    const entity =
      'Content-Type: text/plain; charset=iso-8859-1; format=flowed\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nGr=FC=DFe aus=20\r\nK=F6ln\r\n';
    expect((await bot.hear({ entity })).text).toBe('Grüße aus Köln');
  });

  it('is read from a mail with no MIME headers', async () => {
    const mail = composeMail({ headers: { 'MIME-Version': undefined }, entity: '\r\nplain old mail\r\n' });
    expect((await bot.hear(mail)).text).toBe('plain old mail');
  });

  it('is cut when it is huge, and says so', async () => {
    const { text, context } = await bot.hear({ text: 'many words\n'.repeat(200_000) });
    expect(text.length).toBeLessThan(600_000);
    expect(context).toContain('too long');
  });

  it.each([
    ['a boundary that never comes', 'Content-Type: multipart/mixed; boundary=x\r\n\r\nwords'],
    ['an unknown charset', mimePart('text/plain; charset=nonsense', 'words')],
    [
      'parts nested without end',
      Array.from({ length: 150 }).reduce<string>((part) => mimeParts('mixed', [part]), mimePart('text/plain', 'words')),
    ],
  ])('is never silence, even with %s', async (_, entity) => {
    expect((await bot.outcomeOf({ entity })).events).toMatchObject([{ text: expect.stringMatching(/./) }]);
  });
});

describe('attachments', () => {
  it("are listed without a signature's logo, and the text around them is joined", async () => {
    const [logo, picture] = [samplePng(2000), samplePng(50_000)];
    const related = [
      mimePart('text/html', '<p>before</p>'),
      mimePart('image/png', logo.bytes),
      mimePart('image/png', picture.bytes),
    ];
    const notes = Buffer.from('K\xf6ln\r\n', 'latin1');
    const entity = mimeParts('mixed', [
      mimeParts('related', related),
      mimePart('text/plain; charset=iso-8859-1', notes, "Content-Disposition: inline; filename*=utf-8''K%C3%B6ln.txt"),
      mimePart('text/plain', 'after'),
      mimePart('application/pkcs7-signature', 'signature'),
    ]);
    const { text, attachments } = await bot.hear({ entity });
    expect(text).toBe('before\nafter');
    expect(attachments).toMatchObject([{ type: 'image/png', size: expect.closeTo(50_000, -1) }, { name: 'Köln.txt' }]);
    expect(await download(attachments[1])).toEqual(notes);
  });

  it('may be the whole mail', async () => {
    const { bytes } = samplePdf();
    const { attachments } = await bot.hear({ entity: mimePart('application/pdf; name=scan.pdf', bytes) });
    expect(attachments).toMatchObject([{ name: 'scan.pdf' }]);
    expect((await download(attachments[0])).equals(bytes)).toBe(true);
  });

  it('of 20 MB stay on the server until they are read, and then come in pieces', async () => {
    const file = samplePdf(20_000_000);
    const before = fake.imap.bytesServed;
    const message = await bot.hear({ text: 'a big one', files: [file] });
    expect(fake.imap.bytesServed - before).toBeLessThan(10_000);

    const chunks = [];
    let servedAtFirstPiece: number | undefined;
    for await (const chunk of await bot.channel.download(message.attachments[0], new AbortController().signal)) {
      servedAtFirstPiece ??= fake.imap.bytesServed - before;
      chunks.push(chunk);
    }
    expect(servedAtFirstPiece).toBeLessThan(5_000_000);
    expect(Buffer.concat(chunks).equals(file.bytes)).toBe(true);
    await until(() => fake.imap.openConnections === 1);
  });

  it('fail, and are not cut short in silence, when the download is stopped', async () => {
    const { attachments } = await bot.hear({ files: [samplePdf(5_000_000)] });
    const stop = new AbortController();
    const reading = async () => {
      for await (const _ of await bot.channel.download(attachments[0], stop.signal)) stop.abort();
    };
    expect((await failureOf(reading())).kind).toBe('retry');
  });

  it.each([{ uid: 99_999 }, { uidValidity: '1' }])('are gone for good with %j', async (change) => {
    const { attachments } = await bot.hear({ files: [samplePdf()] });
    expect((await failureOf(download({ ref: { ...(attachments[0].ref as object), ...change } }))).kind).toBe(
      'rejected',
    );
  });
});

describe('a request for approval', () => {
  async function ask(requestID: string, code: string) {
    const { replyTo } = await bot.hear({ text: 'refund it' });
    const about = { kind: 'approval', request: { requestID, code } } as any;
    return bot.write(replyTo, `Answer with approve ${code} or reject ${code}`, { about });
  }

  it('has its id in the subject, and a reply carries its code and nothing of the quote', async () => {
    const mail = await ask('r-1', 'A2B');
    expect(mail.subject).toBe('Re: A question [gatehouse:r-1]');
    expect(await bot.hear(replyDraft(mail, 'Reject'))).toMatchObject({ answers: 'A2B', text: 'Reject' });
    expect(await bot.hear(replyDraft(mail, ''))).toMatchObject({ answers: 'A2B', text: '' });
  });

  it('is found by the subject alone, and by the parent alone', async () => {
    const { subject, messageId } = await ask('r-2', 'C3D');
    expect((await bot.hear({ headers: { Subject: subject }, text: 'approve' })).answers).toBe('C3D');
    expect((await bot.hear({ headers: { 'In-Reply-To': messageId }, text: 'approve' })).answers).toBe('C3D');
    expect((await bot.hear({ headers: { Subject: '[gatehouse:r-0]' }, text: 'approve' })).answers).toBeUndefined();
  });

  it('is answered in the version that was read, after an edit', async () => {
    const [old, edited] = [await ask('r-3', 'E4F'), await ask('r-3', 'G5H')];
    expect((await bot.hear(replyDraft(old, 'approve'))).answers).toBe('E4F');
    expect((await bot.hear(replyDraft(edited, 'approve'))).answers).toBe('G5H');
  });

  it('goes on through a notice that asks again, and not through a reply', async () => {
    const unclear = await bot.hear(replyDraft(await ask('r-4', 'J6K'), 'hmm'));
    const again = await bot.write(unclear.replyTo, 'Which?', { about: { kind: 'notice', notice: 'decisionUnclear' } });
    expect(again.subject).toBe('Re: A question [gatehouse:r-4]');
    expect((await bot.hear(replyDraft(again, 'approve'))).answers).toBe('J6K');

    const reply = await bot.write(unclear.replyTo, 'Done', { about: { kind: 'reply' } });
    expect(reply.subject).toBe('Re: A question');
    expect((await bot.hear(replyDraft(reply, 'thanks'))).answers).toBeUndefined();
  });
});

describe('a delivery report', () => {
  it("of the bot's mail is a bounce in its thread, with the server's words", async () => {
    const { replyTo, thread } = await bot.hear({ text: 'hello' });
    const mail = await bot.write(replyTo, 'hi', { key: 'Bounced-1.2' });
    expect((await bot.outcomeOf(bounceDraft(mail))).events).toMatchObject([
      { kind: 'bounce', key: 'Bounced-1.2', thread, reason: '552 5.2.2 The mailbox is full' },
    ]);
  });

  it("in Exim's plain form is one too", async () => {
    const mail = await bot.write((await bot.hear({ text: 'hello' })).replyTo, 'hi', { key: 'plain-1' });
    const headers = { ...bounceDraft(mail).headers, 'X-Failed-Recipients': 'person1@example.org' };
    const { events } = await bot.outcomeOf({ headers, entity: `\r\nThis is a copy.\r\n\r\n${mail.source}` });
    expect(events).toMatchObject([{ kind: 'bounce', key: 'plain-1', reason: 'Undelivered mail' }]);
  });

  it('of a delay, or of a mail that the bot never sent, is nothing', async () => {
    const mail = await bot.write((await bot.hear({ text: 'hello' })).replyTo, 'hi', { key: 'real-1' });
    expect((await bot.outcomeOf(bounceDraft(mail, 'delayed'))).events).toEqual([]);
    const unknown = { ...mail, source: mail.source.replaceAll('real-1', 'real-2') };
    expect((await bot.outcomeOf(bounceDraft(unknown))).events).toEqual([]);
  });
});
