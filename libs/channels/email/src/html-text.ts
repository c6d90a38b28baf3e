import { runInNewContext } from 'node:vm';
import type { FormatCallback, SelectorDefinition } from 'html-to-text';

// Ordinary mail takes milliseconds. Thousands of nested tags could take minutes.
const PATIENCE_MS = 1000;

const COMMON: SelectorDefinition[] = [
  { selector: 'a', options: { hideLinkHrefIfSameAsText: true, noAnchorUrl: true, linkBrackets: ['(', ')'] } },
  { selector: 'img', format: 'skip' },
  ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
];

/** People's tables are mostly layout, so a row is a line, and ours are data. */
const TABLES: Record<'theirs' | 'ours', SelectorDefinition[]> = {
  theirs: [
    { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    { selector: 'td', format: 'cell' },
    { selector: 'th', format: 'cell' },
  ],
  ours: [{ selector: 'table', format: 'dataTable', options: { uppercaseHeaderCells: false } }],
};

const cell: FormatCallback = (element, walk, builder) => {
  walk(element.children, builder);
  builder.addInline(' ');
};

/** Quotes come out as lines that start with ">". */
export async function htmlToText(html: string, whose: keyof typeof TABLES): Promise<string> {
  const { convert } = await import('html-to-text');
  const run = () => convert(html, { wordwrap: false, formatters: { cell }, selectors: [...COMMON, ...TABLES[whose]] });
  if (whose === 'ours') return run();
  try {
    return runInNewContext('run()', { run }, { timeout: PATIENCE_MS }) as string;
  } catch {
    return html.replace(/<[^<>]*>/g, ' ').replace(/\s+/g, ' ');
  }
}
