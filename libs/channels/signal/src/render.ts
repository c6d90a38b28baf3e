import {
  type Block,
  columnsWithin,
  DECISIONS,
  type Inline,
  type List,
  plainText,
  type Style,
  type Table,
  type TextFormat,
} from '@gatehouse/core';
import { thumbsHint } from './approvals.js';

const MAX_BYTES = 2000;
// A phone wraps longer lines, which scrambles the columns.
const MAX_TABLE_WIDTH = 36;
const STYLES: Record<Style, string> = { strong: 'BOLD', emphasis: 'ITALIC', strike: 'STRIKETHROUGH' };

/** Signal has no markup. Each style is `start:length:STYLE`, in UTF-16 units of this one message. */
export interface StyledText {
  message: string;
  textStyle: string[];
}

interface Run {
  text: string;
  styles: string[];
}

export const format: TextFormat = {
  render(blocks) {
    const styled = flatten(blocksOf(blocks, '\n\n'));
    return styled.message.trim() === '' ? '' : JSON.stringify(styled);
  },
  maxLength: MAX_BYTES - Buffer.byteLength(thumbsHint(DECISIONS)),
  measure: (rendered) => Buffer.byteLength(styledTextOf(rendered).message),
};

export const styledTextOf = (rendered: string): StyledText =>
  rendered === '' ? { message: '', textStyle: [] } : (JSON.parse(rendered) as StyledText);

function flatten(runs: Run[]): StyledText {
  let message = '';
  const ranges: { style: string; start: number; end: number }[] = [];
  const latest = new Map<string, (typeof ranges)[number]>();
  for (const { text, styles } of runs.filter((run) => run.text !== '')) {
    const start = message.length;
    message += text;
    for (const style of styles) {
      let range = latest.get(style);
      if (range?.end !== start) {
        range = { style, start, end: start };
        ranges.push(range);
        latest.set(style, range);
      }
      range.end = message.length;
    }
  }
  return { message, textStyle: ranges.map(({ style, start, end }) => `${start}:${end - start}:${style}`) };
}

const plain = (text: string): Run => ({ text, styles: [] });

const joined = (pieces: Run[][], separator: string): Run[] =>
  pieces.filter((runs) => runs.length > 0).flatMap((runs, index) => (index > 0 ? [plain(separator), ...runs] : runs));

/** Puts `first` before the first line, and `rest` before each other. */
const prefixed = (runs: Run[], first: string, rest: string): Run[] => [
  plain(first),
  ...runs.map((run) => ({ ...run, text: run.text.replaceAll('\n', `\n${rest}`) })),
];

const blocksOf = (blocks: Block[], separator: string): Run[] => joined(blocks.map(blockOf), separator);

function blockOf(block: Block): Run[] {
  switch (block.type) {
    case 'paragraph':
      return inlinesOf(block.children, []);
    case 'heading':
      return inlinesOf(block.children, ['BOLD']);
    case 'codeBlock':
      return [{ text: block.text, styles: ['MONOSPACE'] }];
    case 'quote':
      return prefixed(blocksOf(block.children, '\n\n'), '> ', '> ');
    case 'list':
      return listOf(block);
    case 'table':
      return tableOf(block);
    case 'rule':
      return [plain('———')];
  }
}

function listOf({ start, items }: List): Run[] {
  const markerOf = (index: number) => (start === undefined ? '• ' : `${start + index}. `);
  return joined(
    items.map((item, index) => prefixed(blocksOf(item, '\n'), markerOf(index), '   ')),
    '\n',
  );
}

/** Columns where they fit a phone, and else a record for each row. */
function tableOf(table: Table): Run[] {
  const columns = columnsWithin(MAX_TABLE_WIDTH, table);
  if (columns !== undefined) return [{ text: columns, styles: ['MONOSPACE'] }];

  const labels = table.header.map((cell) => (cell.length > 0 ? [...inlinesOf(cell, ['BOLD']), plain(': ')] : []));
  const fieldOf = (cell: Inline[], column: number) => [...(labels[column] ?? []), ...inlinesOf(cell, [])];
  return joined(
    table.rows.map((row) => joined(row.map(fieldOf), '\n')),
    '\n\n',
  );
}

function inlinesOf(inlines: Inline[], styles: string[]): Run[] {
  return inlines.flatMap((node): Run | Run[] => {
    switch (node.type) {
      case 'strong':
      case 'emphasis':
      case 'strike':
        return inlinesOf(node.children, [...new Set([...styles, STYLES[node.type]])]);
      case 'code':
        return { text: node.text, styles: [...styles, 'MONOSPACE'] };
      default:
        return { text: plainText([node]), styles };
    }
  });
}
