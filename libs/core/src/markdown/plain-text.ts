import { graphemes } from './graphemes.js';
import { type Alignment, type Inline, isBareLink, type Table } from './tree.js';

// A longer cell overflows its column, and does not widen every row.
const MAX_COLUMN_WIDTH = 40;
const MAX_LABEL_LENGTH = 60;
const ASCII = /^[ -~]*$/;
const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]|\ufe0f/u;

/** The text with no markup. A link's target follows its label. */
export function plainText(inlines: Inline[]): string {
  return inlines.map(plainNode).join('');
}

function plainNode(node: Inline): string {
  switch (node.type) {
    case 'text':
    case 'code':
      return node.text;
    case 'break':
      return '\n';
    case 'checkbox':
      return node.checked ? '☑' : '☐';
    case 'link': {
      const label = plainText(node.children);
      return isBareLink(node) || node.url === `mailto:${label}` ? label : `${label} (${node.url})`;
    }
    default:
      return plainText(node.children);
  }
}

/** Aligned columns, for a platform that has a monospace font and no tables. */
export function monospaceTable({ header, rows, align = [] }: Table): string {
  const cells = [header, ...rows].map((row) => row.map((cell) => plainText(cell).replaceAll('\n', ' ')));
  const widths = header.map((_, column) => {
    const widest = cells.reduce((width, row) => Math.max(width, widthOf(row[column] ?? '')), 1);
    return Math.min(widest, MAX_COLUMN_WIDTH);
  });
  const lines = cells.map((row) =>
    row
      .map((cell, column) => pad(cell, widths[column] ?? 0, align[column]))
      .join(' | ')
      .trimEnd(),
  );
  return lines.toSpliced(1, 0, widths.map((width) => '-'.repeat(width)).join('-+-')).join('\n');
}

/**
 * The table as columns, unless a screen would wrap them, which scrambles them. Then it is better written as a record
 * for each row, provided that it has rows, and headings short enough to repeat in each.
 */
export function columnsWithin(maxWidth: number, table: Table): string | undefined {
  const columns = monospaceTable(table);
  const fits = columns.split('\n').every((line) => line.length <= maxWidth);
  const canLabel = table.rows.length > 0 && table.header.every((cell) => plainText(cell).length <= MAX_LABEL_LENGTH);
  return fits || !canLabel ? columns : undefined;
}

/** A paragraph for each row, with a line for each cell. */
export function recordsOf({ rows }: Table, fieldOf: (cell: Inline[], column: number) => string): string {
  return rows.map((row) => row.map(fieldOf).join('\n')).join('\n\n');
}

function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  return graphemes(text).reduce((width, grapheme) => width + (DOUBLE_WIDTH.test(grapheme) ? 2 : 1), 0);
}

function pad(text: string, width: number, alignment: Alignment): string {
  const spare = Math.max(0, width - widthOf(text));
  const before = alignment === 'right' ? spare : alignment === 'center' ? Math.floor(spare / 2) : 0;
  return ' '.repeat(before) + text + ' '.repeat(spare - before);
}
