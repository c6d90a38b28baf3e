import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { format, styledTextOf } from './render.js';

const WIDE = 'x'.repeat(20);
const partsOf = (markdown: string, maxLength = format.maxLength) =>
  renderParts(markdown, { ...format, maxLength }).map(styledTextOf);

it.each([
  ['🙂 **a *b*** ~~c~~ `d`', '🙂 a b c d', ['3:3:BOLD', '5:1:ITALIC', '7:1:STRIKETHROUGH', '9:1:MONOSPACE']],
  ['# a\n\n```js\nb\n```', 'a\n\nb', ['0:1:BOLD', '3:1:MONOSPACE']],
  ['> a\n> **b**', '> a\n> b', ['6:1:BOLD']],
  ['3. a\n   - *b*\n4. c', '3. a\n   • b\n4. c', ['10:1:ITALIC']],
  ['[docs](https://a.b/c) <b>@all</b>', 'docs (https://a.b/c) <b>@all</b>', []],
  ['|a|b|\n|-|-|\n|1|2|', 'a | b\n--+--\n1 | 2', ['0:17:MONOSPACE']],
  [`|a|b|\n|-|-|\n|${WIDE}|${WIDE}|`, `a: ${WIDE}\nb: ${WIDE}`, ['0:1:BOLD', '24:1:BOLD']],
])('renders %j', (markdown, message, textStyle) => {
  expect(partsOf(markdown)).toEqual([{ message, textStyle }]);
});

it('splits by bytes, and styles each part from its own start', () => {
  const parts = partsOf(`**${'日本語 '.repeat(500).trim()}**`);
  expect(parts).toHaveLength(3);
  for (const { message, textStyle } of parts) {
    expect(Buffer.byteLength(message)).toBeLessThanOrEqual(2000);
    expect(textStyle).toEqual([`0:${message.length}:BOLD`]);
  }
});

it('fits any Markdown, loses none of it, and keeps every style on whole characters', async () => {
  const lettersOf = (text: string) => [...new Set(text.match(/[\u4e00-\u9fff]/g))].join('');
  const marks = '§,§ ,§§§§§§§§,\n,\n\n,🙂,*,**,~~,`,[§](http://a.b),\n> ,\n- ,\n  9. ,\n# ,\n```\n,\nh|h\n-|-\n§|§';
  const templates = fc.string({ unit: fc.constantFrom(...marks.split(',')), maxLength: 80, size: 'max' });
  const property = fc.property(templates, fc.integer({ min: 50, max: 300 }), (template, maxLength) => {
    let letter = 0x4e00;
    const markdown = template.replaceAll('§', () => String.fromCharCode(letter++));
    const parts = partsOf(markdown, maxLength);
    expect(lettersOf(parts.map(({ message }) => message).join(''))).toBe(lettersOf(markdown));
    for (const { message, textStyle } of parts) {
      expect(Buffer.byteLength(message)).toBeLessThanOrEqual(maxLength);
      for (const [start = 0, length = 0] of textStyle.map((style) => style.split(':').map(Number))) {
        const styled = message.slice(start, start + length);
        expect([styled.length, styled.isWellFormed()]).toEqual([length, true]);
      }
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
