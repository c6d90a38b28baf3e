import {
  type Block,
  blockRenderer,
  columnsWithin,
  type Inline,
  isBareLink,
  type Link,
  type List,
  plainText,
  recordsOf,
  type RenderBlocks,
  type Style,
  type Table,
  type TextFormat,
} from '@gatehouse/core';

// Discord wraps longer lines of code, which scrambles the columns.
const MAX_TABLE_WIDTH = 60;
const DEEPEST_HEADING = 3;
const GAP = '\u200b';

const DELIMITERS: Record<Style, string> = { strong: '**', emphasis: '*', strike: '~~' };
const MARKUP = /[\\*_~`|[\]<]|@(?=everyone|here)/g;
const LINE_MARKER = /^( *)([#>-]|\d+\.(?= |$))/gm;
// Discord links these by itself, and would take an escape or a delimiter for a part of the address.
const URL_IN_TEXT = /(https?:\/\/[^\s<>]*[^\s<>.,:;!?"')\]])/;
// Discord shows the markup of a link whose label has escapes or emoji, or looks like an address.
const PLAIN_LABEL = /^(?!.*\.\p{L})[\p{L}\p{N} ,.'"!?&%+#=-]*[\p{L}\p{N}][\p{L}\p{N} ,.'"!?&%+#=-]*$/u;

export const format: TextFormat = { render: (blocks) => renderBlocks(blocks, false).trim(), maxLength: 2000 };

const renderBlocks: RenderBlocks<boolean> = blockRenderer({
  paragraph: ({ children }) => renderLines(children),
  heading({ level, children }) {
    if (level > DEEPEST_HEADING) return renderLines([{ type: 'strong', children }]);
    const title = renderLines(children).replaceAll('\n', ' ');
    return title && `${'#'.repeat(level)} ${title}`;
  },
  codeBlock: ({ text, language }) => renderCodeBlock(text, language),
  quote({ children }, inQuote) {
    // Quotes cannot nest.
    const content = renderBlocks(children, true);
    return inQuote || !content ? content : `> ${content.replaceAll('\n', '\n> ')}`;
  },
  list: renderList,
  table: renderTable,
});

/** Three backticks end a block wherever they are, and there is no longer fence. */
function renderCodeBlock(text: string, language = ''): string {
  if (text.trim() === '') return '';
  return `\`\`\`${language.replace(/[^\w+.-]/g, '')}\n${text.replace(/`(?=``)/g, `\`${GAP}`)}\n\`\`\``;
}

function renderList({ start, items }: List, inQuote: boolean): string {
  const renderItem = (item: Block[], index: number) => {
    const marker = start === undefined ? '-' : `${start + index}.`;
    const content = renderBlocks(item, inQuote, '\n');
    // An indent would become a part of the code.
    if (content.includes('```')) return `${marker}${/^(> )?```/.test(content) ? '\n' : ' '}${content}`;
    return `${marker} ${content.replaceAll('\n', `\n${' '.repeat(marker.length + 1)}`)}`;
  };
  return items.map(renderItem).join('\n');
}

/** Columns where they fit, and else a record for each row. */
function renderTable(table: Table): string {
  const columns = columnsWithin(MAX_TABLE_WIDTH, table);
  if (columns !== undefined) return renderCodeBlock(columns);
  const labels = table.header.map(plainText);
  const renderField = (cell: Inline[], column: number) =>
    renderLines([
      { type: 'strong', children: [{ type: 'text', text: labels[column] ? `${labels[column]}: ` : '' }] },
      ...cell,
    ]);
  return recordsOf(table, renderField);
}

function renderLines(inlines: Inline[]): string {
  return renderInlines(inlines, [])
    .trim()
    .replace(LINE_MARKER, (_, indent: string, marker: string) => `${indent}${marker.slice(0, -1)}\\${marker.at(-1)}`);
}

function renderInlines(inlines: Inline[], styles: Style[]): string {
  let markdown = '';
  for (const node of inlines) {
    const next = renderInline(node, styles);
    // Two delimiters that touch would be read as a third kind.
    markdown += /[*`]/.test(next.charAt(0)) && markdown.endsWith(next.charAt(0)) ? GAP + next : next;
  }
  return markdown;
}

function renderInline(node: Inline, styles: Style[]): string {
  switch (node.type) {
    case 'text':
      return renderText(node.text);
    case 'code':
      return renderCode(node.text);
    case 'break':
    case 'checkbox':
      return plainText([node]);
    case 'link':
      return renderLink(node, styles);
    default: {
      const content = renderInlines(node.children, [...styles, node.type]);
      const core = content.trim();
      const delimiter = styles.includes(node.type) ? '' : DELIMITERS[node.type];
      return core ? content.replace(core, () => delimiter + core + delimiter) : content;
    }
  }
}

function renderText(text: string): string {
  return text
    .split(URL_IN_TEXT)
    .map((piece, index) => (index % 2 === 1 ? bracketed(piece) : piece.replace(MARKUP, '\\$&')))
    .join('');
}

function renderCode(text: string): string {
  const line = text.replaceAll('\n', ' ');
  if (line.includes('`')) return `\`\` ${line.replace(/`(?=`)/g, `\`${GAP}`)} \`\``;
  return line && `\`${line}\``;
}

function renderLink(link: Link, styles: Style[]): string {
  if (!/^http/i.test(link.url)) return renderText(plainText([link]));
  if (isBareLink(link)) return bracketed(link.url);
  const label = plainText(link.children);
  const target = bracketed(link.url.replaceAll('(', '%28').replaceAll(')', '%29'));
  return PLAIN_LABEL.test(label) ? `[${label}](${target})` : `${renderInlines(link.children, styles)} (${target})`;
}

const bracketed = (url: string) => `<${url.replace(/[<>`\\]/g, encodeURIComponent)}>`;
