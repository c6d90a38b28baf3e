import { expect, it } from '@jest/globals';
import { splitHistory } from './quotes.js';

it.each([
  ['Gmail', 'Yes\n\nOn Mon, 2 Mar 2026 at 10:00, Bot <bot@example.com> wrote:\n\n> approve\n>\n> > older\n'],
  ['a wrapped attribution', 'Yes\n\nOn Mon, 2 Mar 2026 at 10:00, Bot <\nbot@example.com> wrote:\n> approve'],
  ['German', 'Yes\n\nAm 02.03.2026 um 10:00 schrieb Bot <bot@example.com>:\n> approve'],
  ['French', 'Yes\n\nLe 2 mars 2026 à 10:00, Bot <bot@example.com> a écrit :\n> approve'],
  ['Apple Mail', 'Yes\n\n> On 2 Mar 2026, at 10:00, Bot <bot@example.com> wrote:\n> \n> approve'],
  ['Outlook', 'Yes\n\n________________________________\nFrom: Bot <bot@example.com>\nSent: Monday\n\napprove'],
  ['Outlook with a bare address', 'Yes\n\nFrom: bot@example.com\nSent: Monday\nTo: me\n\napprove'],
  ['older Outlook', 'Yes\n\n-----Original Message-----\nFrom: Bot\n\napprove'],
  ['an answer below the quote', 'On Mon, 2 Mar 2026, Bot wrote:\n> approve\n\nYes'],
  ['a signature', 'Yes\n-- \nA name\n\nOn Mon, 2 Mar 2026, Bot wrote:\n> approve'],
])('takes the history out of a reply: %s', async (_, text) => {
  expect(await splitHistory(text, true)).toEqual({ fresh: 'Yes', history: expect.stringContaining('approve') });
});

it('keeps the answers between quotes', async () => {
  expect((await splitHistory('> one?\nfirst\n\n> two?\nsecond', true)).fresh).toBe('first\n\nsecond');
});

it.each([
  ['a: 1\n---\nb: 2\n\nRegards\nand one more thing', true],
  ['On Monday the shop wrote:\nyour order is late', true],
  ['It prints:\n> error 5\n\nWhy?', false],
])('loses nothing of %j', async (text, isReply) => {
  expect((await splitHistory(text, isReply)).fresh).toBe(text);
});

// Each would take the parser alone minutes or longer.
it.each([
  ['one long line', `On ${'a '.repeat(250_000)}:\n> x`],
  ['near attributions', `${'2026from<'.repeat(26)}:\n> x\n`.repeat(2000)],
  ['near headers', `From: @${' <'.repeat(110)}\n`.repeat(2000)],
  ['blank lines', `${'\n'.repeat(250_000)}${'> x\n\n'.repeat(50_000)}`],
  ['colons and spaces', `${': '.repeat(50_000)}${' '.repeat(300_000)}x\n> x`],
])('spends little time on %s', async (_, text) => {
  const before = process.cpuUsage();
  await splitHistory(text, true);
  await splitHistory(text, false);
  expect(process.cpuUsage(before).user / 1e6).toBeLessThan(3);
});
