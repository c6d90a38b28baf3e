import { renderParts } from '@gatehouse/core';
import { describe, expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { clip, disarm, format, toPlainText } from './render.js';

const LIVE_MENTION = /<[@#]|<!(?:channel|here|everyone|subteam)|@(?:channel|here|everyone)\b/;
const MENTIONS = ['<!channel>', '<@U012AB3CD>', '<!subteam^S1>', '<#C1>', '@here', '&lt;!here&gt;', '<', '!channel>'];

describe('format', () => {
  it.each([
    ['# Title\n\n__a__ [b](https://b.example/?c&d)', '# Title\n\n**a** [b](https://b.example/?c&d)'],
    ['a|n\n-|-:\nb|1', '| a | n |\n| --- | --: |\n| b | 1 |'],
    [
      '<!channel> <https://a.example|b> @here',
      '&lt;!channel> [https\\://a.example\\|b](https://a.example%7Cb) @\u200bhere',
    ],
    ['`<@U1>` `a < b && <!-- c`', '`<\u200b@U1>` `a < b && <!-- c`'],
    ['![a](https://a.example/i.png)', '[a](https://a.example/i.png)'],
  ])('renders %j as %j', (markdown, expected) => {
    expect(renderParts(markdown, format)).toEqual([expected]);
  });

  it('holds 11,900 bytes in a message', () => {
    expect(renderParts('é'.repeat(5950), format)).toHaveLength(1);
    expect(renderParts('é'.repeat(5951), format)).toHaveLength(2);
  });

  it('keeps to one table of 100 rows in a message, and repeats its header', () => {
    expect(renderParts('a|b\n-|-\n1|2\n\nand\n\nc|d\n-|-\n3|4', format)).toHaveLength(2);
    const parts = renderParts(`a|b\n-|-\n${'1|2\n'.repeat(150)}`, format);
    expect(parts.map((part) => [part.split('\n')[0], part.split('\n').length - 1])).toEqual([
      ['| a | b |', 100],
      ['| a | b |', 52],
    ]);
  });

  it('shows a table of too many columns as code', () => {
    const row = (cell: string) => `${`|${cell}`.repeat(21)}|\n`;
    expect(renderParts(row('a') + row('-') + row('b'), format)).toEqual([expect.stringMatching(/^```\na \| a/)]);
  });

  it('splits where headings would make more blocks than a message holds, and counts none in code', () => {
    expect(renderParts('# a\n\nb\n\n'.repeat(30), format)).toHaveLength(2);
    expect(renderParts(`\`\`\`sh\n${'# a\n'.repeat(30)}\`\`\``, format)).toHaveLength(1);
  });

  it('cuts text between characters', () => {
    expect([clip('a🙂🙂', 3), clip('a🙂🙂', 8, 'bytes'), clip('ab', 2)]).toEqual(['a…', 'a🙂…', 'ab']);
  });
});

describe('any Markdown', () => {
  const marks = ['§', '§ ', '§§§§§§', '\n', '\n\n', '🙂', '\\', '|', '*', '**', '`', '`§`', '[§](http://a.b/c)'];
  const blocks = ['```\n', '> ', '- ', '1. ', '# ', '    ', '\nh|h\n-|-\n§|§'].map((start) => `\n${start}`);
  const unit = fc.constantFrom(...marks, ...blocks, ...MENTIONS);
  const sources = fc.string({ unit, maxLength: 80, size: 'max' }).map((template) => {
    let letter = 0x4e00;
    return template.replaceAll('§', () => String.fromCharCode(letter++));
  });
  const lettersOf = (text: string) => [...new Set(text.match(/[\u4e00-\u9fff]/g))].join('');
  const reader = new MarkdownIt();

  it('fits, loses nothing and pings nobody', async () => {
    const property = fc.property(sources, fc.integer({ min: 80, max: 400 }), (markdown, maxLength) => {
      const parts = renderParts(markdown, { ...format, maxLength });
      expect(parts.filter((part) => Buffer.byteLength(part) > maxLength)).toEqual([]);
      expect([...parts, ...parts.map(toPlainText)].filter((text) => LIVE_MENTION.test(text))).toEqual([]);
      // The rest of the line that opens a fence is not content.
      fc.pre(!/```.*[\u4e00-\u9fff]/.test(markdown));
      expect(lettersOf(parts.map((part) => reader.render(part)).join(''))).toBe(lettersOf(markdown));
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  it('forms no token when it is streamed, wherever it is cut', async () => {
    const property = fc.property(sources, fc.nat(), (markdown, at) => {
      const cut = at % (markdown.length + 1);
      const streamed = disarm(markdown.slice(0, cut)) + disarm(markdown.slice(cut));
      expect(streamed).not.toMatch(/<[@#!]/);
      expect(streamed.replaceAll('\u200b', '')).toBe(markdown);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });
});
