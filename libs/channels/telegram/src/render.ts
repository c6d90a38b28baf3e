import {
  appendInline,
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

const MAX_LENGTH = 4096;
// Telegram ignores every entity after the hundredth, and refuses a message whose entities take about 9,500 bytes.
const MAX_ENTITIES = 100;
const MAX_MARKUP_LENGTH = 8000;
// A phone wraps longer lines, which scrambles the columns.
const MAX_TABLE_WIDTH = 60;

const STYLE_TAGS: Record<Style, string> = { strong: 'b', emphasis: 'i', strike: 's' };
const ESCAPES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([character, entity]) => [entity, character]));
const TAG = /<[^<>]*>/g;
const ENTITY_START = /<(?!\/|code class)/g;
const LINK = /<a href="([^"]*)">(.*?)<\/a>/gs;
// What Telegram acts on anywhere but in code. An @ that ends a node may have its name in the next one.
const ACTIVE_TEXT = /((?<![a-z\d])@(?:[\w@]+|$)|(?<![\p{L}\p{N}/<>])\/\w+(?:@\w+)?(?![\w/<>])|tg:\/\/\S*)/iu;

/** Text with the tags that it lies in, outermost first. */
interface Run {
  text: string;
  tags: string[];
}

interface Surroundings {
  indent: string;
  inQuote: boolean;
}

export const format: TextFormat = {
  render: (blocks) => renderBlocks(blocks, { indent: '', inQuote: false }),
  maxLength: MAX_LENGTH,
  measure(html) {
    const text = html.replace(TAG, '');
    const tooMuchMarkup =
      html.length - text.length > MAX_MARKUP_LENGTH || (html.match(ENTITY_START)?.length ?? 0) > MAX_ENTITIES;
    return tooMuchMarkup ? Infinity : unescapeHtml(text).length;
  },
};

/** A rendered part with no markup. Links show their targets where there is room, and a wide @ keeps names from pinging. */
export function toPlainText(html: string): string {
  const strip = (markup: string) => unescapeHtml(markup.replace(TAG, '')).replace(/(?<![a-z\d])@(?=\w)/gi, '＠');
  const withTargets = strip(html.replace(LINK, (_, url, label) => (url === label ? url : `${label} (${url})`)));
  return withTargets.length <= MAX_LENGTH ? withTargets : strip(html);
}

function escapeHtml(text: string, special = /[&<>]/g): string {
  return text.replace(special, (character) => ESCAPES[character] ?? character);
}

function unescapeHtml(html: string): string {
  return html.replace(/&\w+;/g, (entity) => UNESCAPES[entity] ?? entity);
}

const renderBlocks: RenderBlocks<Surroundings> = blockRenderer({
  paragraph: ({ children }, { indent }) => renderInlines(children, []).replaceAll('\n', `\n${indent}`),
  heading: ({ children }) => renderInlines(children, ['b']),
  codeBlock: ({ text, language }) => renderCode(text, language),
  quote({ children }, { inQuote }) {
    // Quotes cannot nest.
    const content = renderBlocks(children, { indent: '', inQuote: true });
    return inQuote || !content ? content : `<blockquote>${content}</blockquote>`;
  },
  list: renderList,
  table: renderTable,
});

function renderCode(text: string, language = ''): string {
  if (text.trim() === '') return '';
  const code = escapeHtml(text);
  return `<pre>${language ? `<code class="language-${escapeHtml(language, /[&<>"]/g)}">${code}</code>` : code}</pre>`;
}

function renderList({ start, items }: List, around: Surroundings): string {
  const inner = { ...around, indent: `${around.indent}   ` };
  return items
    .map((item, index) => {
      const marker = start === undefined ? '•' : `${start + index}.`;
      return `${marker} ${renderBlocks(item, inner, `\n${inner.indent}`)}`;
    })
    .join(`\n${around.indent}`);
}

/** Columns where they fit a phone, and else a record for each row. */
function renderTable(table: Table): string {
  const columns = columnsWithin(MAX_TABLE_WIDTH, table);
  if (columns !== undefined) return renderCode(columns);

  const labels = table.header.map((heading) => {
    const label = [...heading];
    if (label.length > 0) appendInline(label, { type: 'text', text: ': ' });
    return renderInlines(label, ['b']);
  });
  const renderField = (cell: Inline[], column: number) => `${labels[column]}${renderInlines(cell, [])}`;
  return recordsOf(table, renderField);
}

/** Code may lie in no other inline tag, so tags close before it and open again after it. */
function renderInlines(inlines: Inline[], outerTags: string[]): string {
  const runs = runsOf(inlines, outerTags);
  if (runs.every(({ text }) => text.trim() === '')) return '';
  let html = '';
  let open: string[] = [];
  for (const { text, tags } of [...runs, { text: '', tags: [] }]) {
    let shared = 0;
    while (shared < open.length && open[shared] === tags[shared]) shared++;
    for (const tag of open.slice(shared).reverse()) html += isLinkTag(tag) ? '</a>' : `</${tag}>`;
    for (const tag of tags.slice(shared)) html += `<${tag}>`;
    html += escapeHtml(text);
    open = tags;
  }
  return html;
}

function isLinkTag(tag: string): boolean {
  return tag.startsWith('a ');
}

function runsOf(inlines: Inline[], tags: string[]): Run[] {
  // A link cannot hold code, and Telegram finds no mention or command in one.
  const codeTags = tags.some(isLinkTag) ? tags : ['code'];
  const textRuns = (whole: string) =>
    whole
      .split(ACTIVE_TEXT)
      .map((text, index) => ({ text, tags: index % 2 === 1 ? codeTags : tags }))
      .filter(({ text }) => text !== '');

  return inlines.flatMap((node): Run | Run[] => {
    switch (node.type) {
      case 'text':
        return textRuns(node.text);
      case 'code':
        return { text: node.text, tags: codeTags };
      case 'break':
      case 'checkbox':
        return { text: plainText([node]), tags };
      case 'link':
        // Telegram drops a mailto target, and links an address in the text by itself.
        if (!/^http/i.test(node.url)) return textRuns(plainText([node]));
        return runsOf(node.children, [...tags, `a href="${escapeHtml(node.url, /[&<>"]/g)}"`]);
      default:
        return runsOf(node.children, [...new Set([...tags, STYLE_TAGS[node.type]])]);
    }
  });
}
