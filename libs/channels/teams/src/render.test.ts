import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { forAnyParts, LETTERS } from '../../../testing/src/any-markdown.js';
import { format } from './render.js';

it.each([
  ['# A **big** title', '**A big title**'],
  ['one\ntwo', 'one  \ntwo'],
  ['- [x] one\n  two', '- ☑ one  \n  two'],
  ['a | b\n-|-\n1 | 2', '```\na | b\n--+--\n1 | 2\n```'],
  ['<at>All</at> & `<b> &`', '&lt;at>All&lt;/at> &amp; `<b> &`'],
  ['![chart](https://a.example/c.png)', '[chart](https://a.example/c.png)'],
])('renders %j as %j', (markdown, text) => {
  expect(renderParts(markdown, format)).toEqual([text]);
});

it('fits any Markdown, loses none of it, and lets through no HTML, heading or table', async () => {
  const reader = new MarkdownIt({ html: true });
  await forAnyParts(format, (parts, markdown, maxLength) => {
    const html = parts.map((part) => reader.render(part)).join();
    expect(parts.filter((part) => !part.trim() || JSON.stringify(part).length > maxLength)).toEqual([]);
    expect(html).not.toMatch(/<script|<!--|<img|<h\d|<table|\uFFFD/);
    // The rest of the line that opens a fence is not content.
    fc.pre(!/(?:```|~~~).*[\u4e00-\u9fff]/.test(markdown));
    expect([...new Set(html.replace(/<[^>]*>/g, '').match(LETTERS))]).toEqual(markdown.match(LETTERS) ?? []);
  });
});
