import { expect, it } from '@jest/globals';
import { parseMarkdown } from './parse.js';
import { monospaceTable } from './plain-text.js';
import type { Table } from './tree.js';

const linesOf = (source: string) => monospaceTable(parseMarkdown(source)[0] as Table).split('\n');

it('aligns columns by the width that characters take', () => {
  expect(linesOf('a|b\n:-:|-:\n日本語|**1**\n🙂é|22')).toEqual([
    '  a    |  b',
    '-------+---',
    '日本語 |  1',
    ' 🙂é   | 22',
  ]);
});

it('keeps the targets of links', () => {
  expect(linesOf('|a|\n|-|\n|[b](https://b.example) <c@d.example>|')[2]).toBe('b (https://b.example) c@d.example');
});

it('does not widen every row for one long cell', () => {
  expect(linesOf(`a|b\n-|-\n${'x'.repeat(1000)}|c`)[0]?.length).toBeLessThan(50);
});
