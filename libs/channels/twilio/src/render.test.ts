import { createRequire } from 'node:module';
import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { isGsm } from './gsm.js';
import { formatOf } from './render.js';

const { SegmentedMessage } = createRequire(import.meta.url)('sms-segments-calculator');
const format = formatOf(5);

it.each([
  ['# Plan\n\n**a** *b* `c`', 'Plan\n\na b c'],
  ['- a\n  - [x] b\n\n3. c', '- a\n  - (x) b\n\n3. c'],
  ['> a\n> b\n\n---', '> a\n> b\n\n---'],
  ['|a|long|\n|-|-|\n|1|2|', 'a; long\n1; 2'],
  ['[docs](https://a.b/c) and https://a.b/d', 'docs (https://a.b/c) and https://a.b/d'],
  ['It’s “fine” — 3 × 4…', 'It\'s "fine" - 3 x 4...'],
  ['It’s 日本語 🙂', 'It’s 日本語 🙂'],
  ['```\n{"to": "a–b"}\n```', '{"to": "a–b"}'],
])('renders %j', (markdown, rendered) => {
  expect(renderParts(markdown, format)).toEqual([rendered]);
});

it("sends a model's typography in one segment where it would take three", () => {
  const markdown = `**Here’s the plan** — we’ll ship “v2” on Monday…\n\n- [x] tests\u00A0→ done\n- [ ] ${'docs '.repeat(12)}`;
  expect(new SegmentedMessage(markdown).segmentsCount).toBe(3);
  expect(new SegmentedMessage(renderParts(markdown, format)[0]).segmentsCount).toBe(1);
});

it('agrees with the calculator on what is GSM', () => {
  const characters = Array.from({ length: 0x400 }, (_, code) => String.fromCharCode(code)).concat('€');
  const printable = characters.filter((character) => !/\p{Cc}/u.test(character));
  expect(printable.filter(isGsm)).toEqual(
    printable.filter((each) => new SegmentedMessage(each).encodingName === 'GSM-7'),
  );
});

it('fits any Markdown, loses none of it, and adds nothing that costs Unicode', async () => {
  const wordsOf = (text: string) => [...new Set(text.match(/w\d+w/g))];
  const marks = ' § ,\n,\n\n,’,—,…,*,**,~~,[§](http://a.b),\n> ,\n- ,\n- [x] ,\n9. ,\n# ,\n***\n,\nh|h\n-|-\n§|§ ';
  const templates = fc.string({ unit: fc.constantFrom(...marks.split(',')), maxLength: 80, size: 'max' });
  const property = fc.property(templates, fc.integer({ min: 100, max: 300 }), (template, maxLength) => {
    let count = 0;
    const markdown = template.replaceAll('§', () => `w${count++}w`);
    // Code keeps its own characters.
    fc.pre(!/~~~| {4}/.test(markdown));
    const parts = renderParts(markdown, { ...format, maxLength });
    expect(wordsOf(parts.join(' '))).toEqual(wordsOf(markdown));
    expect(parts.filter((part) => part.length > maxLength)).toEqual([]);
    expect(parts.filter((part) => new SegmentedMessage(part).encodingName !== 'GSM-7')).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
