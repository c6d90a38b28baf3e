import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { forAnyParts, LETTERS } from '../../../testing/src/any-markdown.js';
import { format } from './render.js';

it.each([
  ['**bold** *slant* ~~gone~~ `code`', '*bold* _slant_ ~gone~ `code`'],
  ['# A **big** title', '*A big title*'],
  ['**one\ntwo**', '*one*\n*two*'],
  ['un**believ**able', 'unbelievable'],
  ['[docs](https://a.example/_b_) https://a.example/_c_/d', 'docs (https://a.example/_b_) https://a.example/_c_/d'],
  ['- a\n  - b\n- [x] c\n\n3. d', '- a\n   • b\n- ☑ c\n\n3. d'],
  ['> a\n> > b', '> a\n> b'],
  ['```js\nconst a = 1;\n```', '```const a = 1;```'],
  ['a | b\n-|-\n1 | 2', '```a | b\n--+--\n1 | 2```'],
  [`Name | Note\n-|-\nx | ${'y'.repeat(40)}`, `*Name*: x\n*Note*: ${'y'.repeat(40)}`],
  ['snake_case_name, 2 * 3 * 4, <b>', 'snake_case_name, 2 * 3 * 4, <b>'],
  ['\\*not bold\\*', '*\u200anot bold*'],
  ['````\n`a ``` b`\n````', '```\u200b`a `\u200b`\u200b` b`\u200b```'],
])('renders %j as %j', (markdown, text) => {
  expect(renderParts(markdown, format)).toEqual([text]);
});

it('fits any Markdown, and loses none of it', async () => {
  await forAnyParts(format, (parts, markdown, maxLength) => {
    expect(parts.filter((part) => !part.trim() || part.length > maxLength)).toEqual([]);
    // The rest of the line that opens a fence is not content.
    fc.pre(!/(?:```|~~~).*[\u4e00-\u9fff]/.test(markdown));
    expect([...new Set(parts.join().match(LETTERS))]).toEqual(markdown.match(LETTERS) ?? []);
  });
});
