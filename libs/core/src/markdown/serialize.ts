import { codeFence, codeSpan, escapeInline, escapeLines } from './escape.js';
import { type Block, type Inline, isBareLink, type Link, type List, type Style, type Table } from './tree.js';

/** Writes the text of one node as Markdown: it escapes the text, and disarms whatever the platform would act on. */
export type WriteText = (text: string) => string;

const DELIMITERS: Record<Style, string> = { strong: '**', emphasis: '*', strike: '~~' };
const COLUMN_RULES = { left: ':--', center: ':-:', right: '--:' };
const MAX_ITEM_NUMBER = 999_999_999;
const STARTS_AS_WORD = /^[^\s\p{P}\p{S}]/u;
const ENDS_AS_WORD = /[^\s\p{P}\p{S}]$/u;

/** The tree as GFM, with no raw HTML. */
export function toMarkdown(blocks: Block[], writeText: WriteText = escapeInline): string {
  return writeBlocks(blocks, writeText, false);
}

function writeBlocks(blocks: Block[], writeText: WriteText, inItem: boolean): string {
  let markdown = '';
  let previous: Block | undefined;
  let otherMarker = false;
  for (const block of blocks) {
    // Two lists in a row merge unless their markers differ.
    otherMarker = previous?.type === 'list' && !otherMarker;
    const written = block.type === 'list' ? writeList(block, writeText, otherMarker) : writeBlock(block, writeText);
    if (!written) continue;
    // An empty line would space out the whole list, so it is left out where the sublist needs none.
    if (previous) markdown += inItem && previous.type === 'paragraph' && /^(?:-|1\.) /.test(written) ? '\n' : '\n\n';
    markdown += written;
    previous = block;
  }
  return markdown;
}

function writeBlock(block: Exclude<Block, List>, writeText: WriteText): string {
  switch (block.type) {
    case 'paragraph':
      return escapeLines(writeInlines(block.children, writeText).trimEnd());
    case 'heading':
      return `${'#'.repeat(block.level)} ${writeLine(block.children, writeText)}`;
    case 'codeBlock':
      return codeFence(block.text, block.language);
    case 'quote':
      return `> ${toMarkdown(block.children, writeText).replaceAll('\n', '\n> ')}`;
    case 'table':
      return writeTable(block, writeText);
    case 'rule':
      return '***';
  }
}

function writeList({ start, items }: List, writeText: WriteText, otherMarker: boolean): string {
  const [bullet, dot] = otherMarker ? ['+', ')'] : ['-', '.'];
  const written = items.map((item, index) => {
    const marker = start === undefined ? bullet : `${Math.min(start + index, MAX_ITEM_NUMBER)}${dot}`;
    const content = writeBlocks(item, writeText, true).replace(/\n(?!\n)/g, `\n${' '.repeat(marker.length + 1)}`);
    return content ? `${marker} ${content}` : marker;
  });
  return written.join('\n');
}

function writeTable({ header, rows, align = [] }: Table, writeText: WriteText): string {
  // A pipe ends a cell even within code.
  const writeCode = (text: string) => codeSpan(text).replaceAll('|', '\\|');
  const writeCells = (row: Inline[][]) => row.map((cell) => writeLine(cell, writeText, writeCode));
  const rules = header.map((_, column) => (align[column] ? COLUMN_RULES[align[column]] : '---'));
  return [writeCells(header), rules, ...rows.map(writeCells)].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function writeLine(inlines: Inline[], writeText: WriteText, writeCode?: WriteText): string {
  return writeInlines(inlines, writeText, writeCode).replaceAll('\n', ' ');
}

function writeInlines(inlines: Inline[], writeText: WriteText, writeCode: WriteText = codeSpan): string {
  const contents = inlines.map((node) => {
    if (node.type === 'text') return writeText(node.text);
    if (node.type === 'code') return writeCode(node.text);
    if (node.type === 'break') return '\n';
    if (node.type === 'checkbox') return node.checked ? '[x]' : '[ ]';
    const content = writeInlines(node.children, writeText, writeCode);
    return node.type === 'link' ? writeLink(node, content) : content;
  });
  const written: string[] = [];
  for (const [index, { type }] of inlines.entries()) {
    const before = written.pop() ?? '';
    let content = contents[index] ?? '';
    if (type in DELIMITERS) content = delimit(content, DELIMITERS[type as Style], before, contents[index + 1] ?? '');
    written.push(keepApart(before, content), content);
  }
  return written.join('');
}

function writeLink(link: Link, label: string): string {
  return isBareLink(link) ? `<${link.url}>` : `[${label}](${link.url.replace(/[()]|&(?=#?\w+;)/g, '\\$&')})`;
}

/** Leaves the style out where its delimiters would show as text: between a word and punctuation. */
function delimit(content: string, delimiter: string, before: string, after: string): string {
  const core = content.trim();
  const start = content.length - content.trimStart().length;
  const [lead, trail] = [content.slice(0, start), content.slice(start + core.length)];
  const opens = STARTS_AS_WORD.test(core) || !ENDS_AS_WORD.test(before.slice(-2) + lead);
  const closes = ENDS_AS_WORD.test(core.slice(-2)) || !STARTS_AS_WORD.test(trail + after.slice(0, 2));
  return core && opens && closes ? lead + delimiter + core + delimiter + trail : content;
}

/** `before`, changed so that it forms no new markup with what follows. */
function keepApart(before: string, after: string): string {
  if (before.endsWith('`') && after.startsWith('`')) return `${before}\u200b`;
  if (before.endsWith('!') && after.startsWith('[')) return `${before.slice(0, -1)}\\!`;
  return before;
}
