import { renderParts, type TextFormat } from '@gatehouse/core';
import * as fc from 'fast-check';

// Each § becomes a letter of its own, by which a test sees that nothing was lost or moved.
export const LETTERS = /[\u4e00-\u9fff]/g;
const TEXT = ['§', '§ ', ' § ', '§§§§§§§§§§§§', '\n', '\n\n', '  ', '\t', '🙂', '\\', '!', '|', '&', '&#10;', '[', ']'];
const SPANS = ['_', '*', '**', '~~', '`', '``', '`§`', '**§**', '[§ @ada](http://a.b/c)', ' http://a.b/@ada '];
const BLOCKS = ['```\n', '~~~\n', '> ', '- ', '  - ', '9. ', '# ', '    ', '- [x] ', '---\n', '\nh|h\n-|-\n§|§'];
const ACTIVE = ['@ada', '@', '&#64;ada', '@acme/ada', '<script>', '<!--'];

const unit = fc.constantFrom(...TEXT, ...SPANS, ...BLOCKS.map((start) => `\n${start}`), ...ACTIVE);
const sources = fc.string({ unit, maxLength: 80, size: 'max' }).map((template) => {
  let letter = 0x4e00;
  return template.replaceAll('§', () => String.fromCharCode(letter++));
});

/** Checks the parts of seeded random Markdown, under small limits. */
export function forAnyParts(format: TextFormat, check: (parts: string[], markdown: string, maxLength: number) => void) {
  return fc.assert(
    fc.property(sources, fc.integer({ min: 50, max: 300 }), (markdown, maxLength) =>
      check(renderParts(markdown, { ...format, maxLength }), markdown, maxLength),
    ),
    { seed: 1, numRuns: 300 },
  );
}
