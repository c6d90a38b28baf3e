import {
  blockRenderer,
  columnsWithin,
  type Inline,
  type List,
  plainText,
  recordsOf,
  type RenderBlocks,
  type Style,
  type Table,
  type TextFormat,
} from '@gatehouse/core';

// A bubble wraps longer lines, which scrambles the columns.
const MAX_TABLE_WIDTH = 32;

const MARKS: Record<Style, string> = { strong: '*', emphasis: '_', strike: '~' };
// WhatsApp has no escape, but a mark that a space follows opens nothing. This is the narrowest space.
const HAIR_SPACE = '\u200a';
const OPENING_MARK = /(?<![\p{L}\p{N}])([*_~`])(?=(?!\1)\S.*?\1)/gu;
const STARTS_AS_WORD = /^[\p{L}\p{N}]/u;
const ENDS_AS_WORD = /[\p{L}\p{N}]$/u;

export const format: TextFormat = {
  render: (blocks) => renderBlocks(blocks, ''),
  maxLength: 4096,
  maxLengthWithButtons: 1024,
};

const renderBlocks: RenderBlocks<string> = blockRenderer({
  paragraph: ({ children }, indent) => renderInlines(children).replaceAll('\n', `\n${indent}`),
  heading: ({ children }) => inBold(children),
  codeBlock: ({ text }) => monospace(text),
  // Quotes do not nest, and a mark within code would become part of it.
  quote: ({ children }) =>
    children
      .map((child) => renderBlocks([child], ''))
      .filter(Boolean)
      .map((text) => (text.includes('```') ? text : text.replace(/^(?:> )?(?=.)/gm, '> ')))
      .join('\n'),
  list: renderList,
  table: renderTable,
});

function renderList({ start, items }: List, indent: string): string {
  const inner = `${indent}   `;
  const bullet = indent ? '•' : '-';
  const marker = (index: number) => (start === undefined ? bullet : `${start + index}.`);
  return items.map((item, index) => `${marker(index)} ${renderBlocks(item, inner, `\n${inner}`)}`).join(`\n${indent}`);
}

function renderTable(table: Table): string {
  const columns = columnsWithin(MAX_TABLE_WIDTH, table);
  if (columns !== undefined) return monospace(columns);
  const labels = table.header.map(inBold);
  const fieldOf = (cell: Inline[], column: number) => [labels[column], renderInlines(cell)].filter(Boolean).join(': ');
  return recordsOf(table, fieldOf);
}

function monospace(text: string): string {
  return text.trim() && `\`\`\`${keepTicksApart(`\`${text}\``).slice(1, -1)}\`\`\``;
}

/** Three backticks in a row would start or end code. */
function keepTicksApart(text: string): string {
  return text.replace(/`(?=`)/g, '`\u200b');
}

function inBold(children: Inline[]): string {
  return renderInlines([{ type: 'strong', children }]);
}

function renderInlines(inlines: Inline[], open: Style[] = []): string {
  const pieces = inlines.map((node) => renderInline(node, open));
  return pieces
    .map((piece, index) => {
      const { type } = inlines[index] as Inline;
      if (!isStyle(type) || open.includes(type)) return piece;
      // Within a word the marks would show as text.
      const joinsBefore = ENDS_AS_WORD.test(pieces[index - 1]?.slice(-2) ?? '') && /^\S/.test(piece);
      const joinsAfter = STARTS_AS_WORD.test(pieces[index + 1] ?? '') && /\S$/.test(piece);
      // A style ends with its line.
      return joinsBefore || joinsAfter ? piece : piece.replace(/\S(?:.*\S)?/g, `${MARKS[type]}$&${MARKS[type]}`);
    })
    .join('');
}

function isStyle(type: string): type is Style {
  return type in MARKS;
}

function renderInline(node: Inline, open: Style[]): string {
  switch (node.type) {
    case 'text':
      return keepTicksApart(node.text).replace(OPENING_MARK, `$1${HAIR_SPACE}`);
    case 'code':
      return node.text.includes('`') ? monospace(node.text) : `\`${node.text}\``;
    case 'link':
      // An address must stay as it is to be followed.
      return keepTicksApart(plainText([node]));
    case 'break':
    case 'checkbox':
      return plainText([node]);
    default:
      return renderInlines(node.children, [...open, node.type]);
  }
}
