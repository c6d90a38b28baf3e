import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { codeFence, codeSpan, escapeMarkdown } from './escape.js';
import { parseMarkdown } from './parse.js';
import type { Inline } from './tree.js';

const RUNS = { seed: 1, numRuns: 2000 };
const FRAGMENTS = ['```', '&amp;', '&#32;', 'http://a.b/', 'www.', '1.', '    ', '---', '🙂', '\u00a0'];
const unit = fc.constantFrom(...FRAGMENTS, ...Array.from('a1 \t\n\\`*_[]()<>~|&#!:=+-@'));
const texts = fc.string({ unit, minLength: 1 });

it('escapeMarkdown shows exactly the text', async () => {
  await fc.assert(
    fc.property(texts, (text) => {
      const children = text
        .split(/(\n)/)
        .filter(Boolean)
        .map((line): Inline => (line === '\n' ? { type: 'break' } : { type: 'text', text: line }));
      expect(parseMarkdown(escapeMarkdown(text))).toEqual([{ type: 'paragraph', children }]);
    }),
    RUNS,
  );
});

it('escapeMarkdown leaves ordinary text readable', () => {
  const text = 'Run delete_file (v1.2) on #12: 3 > 2 - 1 & done!\n1.5 s';
  expect(escapeMarkdown(text)).toBe(text);
});

it('codeFence shows exactly the text, whatever the language', async () => {
  await fc.assert(
    fc.property(texts, texts, (text, language) => {
      expect(parseMarkdown(codeFence(text, language))).toMatchObject([{ type: 'codeBlock', text }]);
    }),
    RUNS,
  );
});

it('codeSpan shows the text on one line', async () => {
  await fc.assert(
    fc.property(texts, (text) => {
      expect(parseMarkdown(codeSpan(text))).toMatchObject([
        { children: [{ type: 'code', text: text.replaceAll('\n', ' ') }] },
      ]);
    }),
    RUNS,
  );
});
