import { type Block, type Inline, plainText, type Style, type Table, type TextFormat } from '@gatehouse/core';

const STYLE_TAGS: Record<Style, string> = { strong: 'strong', emphasis: 'em', strike: 'del' };
// Many mail programs drop style sheets.
const CODE_STYLE = 'background:#f4f4f4;color:#222;padding:8px;white-space:pre-wrap';
const QUOTE_STYLE = 'margin:0;padding-left:12px;border-left:3px solid #ccc';
const CELL_STYLE = 'border:1px solid #ccc;padding:4px 8px';

/** Mail has no limit on text. This one is far above any reply, and keeps a runaway one readable. */
export const format: TextFormat = { render: renderBlocks, maxLength: 200_000 };

export function escapeHtml(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
}

function renderBlocks(blocks: Block[]): string {
  return blocks.map(renderBlock).join('');
}

function renderBlock(block: Block): string {
  switch (block.type) {
    case 'paragraph':
      return `<p>${renderInlines(block.children)}</p>`;
    case 'heading':
      return `<h${block.level}>${renderInlines(block.children)}</h${block.level}>`;
    case 'codeBlock':
      return `<pre style="${CODE_STYLE}"><code>${escapeHtml(block.text)}</code></pre>`;
    case 'quote':
      return `<blockquote style="${QUOTE_STYLE}">${renderBlocks(block.children)}</blockquote>`;
    case 'list': {
      const items = block.items.map((item) => `<li>${renderItem(item)}</li>`).join('');
      return block.start === undefined ? `<ul>${items}</ul>` : `<ol start="${block.start}">${items}</ol>`;
    }
    case 'table':
      return renderTable(block);
    case 'rule':
      return '<hr>';
  }
}

/** Its first paragraph has no margins, which keeps a list tight. */
function renderItem(blocks: Block[]): string {
  const [first, ...rest] = blocks;
  return first?.type === 'paragraph' ? renderInlines(first.children) + renderBlocks(rest) : renderBlocks(blocks);
}

function renderTable({ header, rows, align = [] }: Table): string {
  const renderRow = (cells: Inline[][], tag: string) => {
    const renderCell = (cell: Inline[], column: number) =>
      `<${tag} style="${CELL_STYLE};text-align:${align[column] ?? 'left'}">${renderInlines(cell)}</${tag}>`;
    return `<tr>${cells.map(renderCell).join('')}</tr>`;
  };
  const body = rows.map((row) => renderRow(row, 'td')).join('');
  return `<table style="border-collapse:collapse">${renderRow(header, 'th')}${body}</table>`;
}

function renderInlines(inlines: Inline[]): string {
  return inlines.map(renderInline).join('');
}

function renderInline(node: Inline): string {
  switch (node.type) {
    case 'text':
    case 'checkbox':
    case 'break':
      return escapeHtml(plainText([node])).replaceAll('\n', '<br>');
    case 'code':
      return `<code>${escapeHtml(node.text)}</code>`;
    case 'link':
      return `<a href="${escapeHtml(node.url)}">${renderInlines(node.children)}</a>`;
    default:
      return `<${STYLE_TAGS[node.type]}>${renderInlines(node.children)}</${STYLE_TAGS[node.type]}>`;
  }
}
