import { renderParts } from '@gatehouse/core';
import { expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import { format } from './render.js';

const WIDE = 'x'.repeat(35);

it.each([
  ['**a** *b* ~~c~~ `d`', '**a** *b* ~~c~~ `d`'],
  ['# a\n\n#### b', '# a\n\n**b**'],
  ['> a\n> > b', '> a\n> \n> b'],
  ['1. a\n   - b\n2. c', '1. a\n   - b\n2. c'],
  ['- a\n  ```js\n  b\n  ```', '- a\n```js\nb\n```'],
  ['||spoiler|| snake_case <@1> <t:1> @everyone', '\\|\\|spoiler\\|\\| snake\\_case \\<@1> \\<t:1> \\@everyone'],
  ['-# small\n\\>>> all\n1\\. one', '\\-# small\n\\>>> all\n1\\. one'],
  ['[the docs](https://a.b/c_(d))', '[the docs](<https://a.b/c_%28d%29>)'],
  ['[bank.com](https://a.b/)', 'bank.com (<https://a.b/>)'],
  ['see https://a.b/c_d_e.', 'see <https://a.b/c_d_e>.'],
  ['````\n```\n````', '```\n`\u200b``\n```'],
  ['``a`b``', '`` a`b ``'],
  ['|a|b|\n|-|-|\n|1|2|', '```\na | b\n--+--\n1 | 2\n```'],
  [`|a|b|\n|-|-|\n|${WIDE}|${WIDE}|`, `**a:** ${WIDE}\n**b:** ${WIDE}`],
])('renders %j', (markdown, rendered) => {
  expect(renderParts(markdown, format)).toEqual([rendered]);
});

it('opens a long code block again in each part', () => {
  const parts = renderParts(`\`\`\`js\n${'const a = 1;\n'.repeat(400)}\`\`\``, format);
  expect(parts).toEqual(Array.from({ length: 3 }, () => expect.stringMatching(/^```js\n[^`]+\n```$/)));
});

it('fits any Markdown, loses none of it and leaves no mention live', async () => {
  // Each § becomes a letter of its own.
  const inline = [
    '§',
    ' § ',
    '§'.repeat(15),
    '\n',
    '\n\n',
    '🙂',
    '\\',
    '|',
    '*',
    '**',
    '_',
    '~~',
    '`',
    '``',
    '[§](http://a.b)',
  ];
  const starts = ['```\n', '````\n', '> ', '- ', '  - ', '9. ', '# ', '\nh|h\n-|-\n§|§'].map((start) => `\n${start}`);
  const unit = fc.constantFrom(...inline, ...starts, '@everyone', '&#64;here', '<@1>', '<@&1>');
  const lettersOf = (text: string) => [...new Set(text.match(/[\u4e00-\u9fff]/g))].join('');
  const escapesAndCode = /\\[^]|```[^]*?```|(`+)[^]*?[^`]\1(?!`)/g;

  await fc.assert(
    fc.property(
      fc.string({ unit, maxLength: 60, size: 'max' }),
      fc.integer({ min: 50, max: 300 }),
      (template, maxLength) => {
        let letter = 0x4e00;
        const markdown = template.replaceAll('§', () => String.fromCharCode(letter++));
        // The rest of the line that opens a fence is not content.
        fc.pre(!/(?:```|~~~).*§/.test(template));
        const parts = renderParts(markdown, { ...format, maxLength });
        expect(parts.filter((part) => part.length > maxLength || part !== part.trim())).toEqual([]);
        expect(lettersOf(parts.join(''))).toBe(lettersOf(markdown));
        for (const part of parts) expect(part.replace(escapesAndCode, ' ')).not.toMatch(/@everyone|@here|<@/);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
