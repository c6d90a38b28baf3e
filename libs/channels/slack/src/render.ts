import { type Block, monospaceTable, parseMarkdown, plainText, type TextFormat, toMarkdown } from '@gatehouse/core';

const MAX_MARKDOWN_BYTES = 11_900;
/** `chat.update` refuses a `text` of over 4000. */
export const MAX_TEXT_BYTES = 3900;

// Slack turns Markdown into blocks, of which a message holds 50. Each of these makes one, and ends another.
const MAX_OWN_BLOCKS = 22;
const OWN_BLOCK = /^(?:#{1,6} |\*\*\*$|```$)/gm;
const FENCED = /^(`{3,}).*\n[^]*?\n\1$/gm;
const TABLE_WITH_ROWS = /^\| [:-]-[:-] \|.*\n\|/gm;
const TABLE_LINE = /^\| /gm;
const MAX_TABLE_ROWS = 100;
const MAX_TABLE_COLUMNS = 20;

const TOKEN_START = /<(?=[@#]|!(?!--|\[|doctype)|$)/gi;
const BARE_MENTION = /@(?=(?:here|channel|everyone|[UW][A-Z\d]{8,})\b|$)/g;

export const format: TextFormat = {
  render: (blocks) => disarm(toMarkdown(blocks.map(narrowed))),
  maxLength: MAX_MARKDOWN_BYTES,
  measure: (rendered) => (hasTooManyBlocks(rendered) ? Infinity : Buffer.byteLength(rendered)),
};

/**
 * Breaks mentions with a space of no width. An entity would do in text, but may show as written in code, and a piece
 * of a stream does not tell which it is in. The end counts too, since the next piece could finish a mention.
 */
export function disarm(text: string): string {
  return text.replace(TOKEN_START, '<\u200b').replace(BARE_MENTION, '@\u200b');
}

function narrowed(block: Block): Block {
  const isTooWide = block.type === 'table' && block.header.length > MAX_TABLE_COLUMNS;
  return isTooWide ? { type: 'codeBlock', language: '', text: monospaceTable(block) } : block;
}

function hasTooManyBlocks(rendered: string): boolean {
  const outline = rendered.replace(FENCED, '```');
  const count = (pattern: RegExp) => outline.match(pattern)?.length ?? 0;
  return count(OWN_BLOCK) > MAX_OWN_BLOCKS || count(TABLE_WITH_ROWS) > 1 || count(TABLE_LINE) > MAX_TABLE_ROWS + 1;
}

/** For a message's `text`, which notifications and screen readers use. */
export const toPlainText = (rendered: string) => escapeText(plainBlocks(parseMarkdown(rendered)));

export const escapeText = (text: string) =>
  disarm(text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;'));

function plainBlocks(blocks: Block[]): string {
  return blocks.map(plainBlock).join('\n');
}

function plainBlock(block: Block): string {
  switch (block.type) {
    case 'codeBlock':
      return block.text;
    case 'quote':
      return plainBlocks(block.children);
    case 'list':
      return block.items
        .map((item, index) => `${block.start === undefined ? '•' : `${block.start + index}.`} ${plainBlocks(item)}`)
        .join('\n');
    case 'table':
      return monospaceTable(block);
    case 'rule':
      return '---';
    default:
      return plainText(block.children);
  }
}

/** Within so many UTF-16 units, or else bytes, and never inside a character. */
export function clip(text: string, max: number, unit: 'units' | 'bytes' = 'units'): string {
  if (unit === 'units') return text.length <= max ? text : `${text.slice(0, max - 1).replace(/[\ud800-\udbff]$/, '')}…`;
  if (Buffer.byteLength(text) <= max) return text;
  return `${text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(max - 3)).read)}…`;
}
