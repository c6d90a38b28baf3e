import type { Token } from 'markdown-it';
import { tokenize } from './tokenize.js';
import { type Alignment, appendInline, type Block, type Inline, type List, type Style, type Table } from './tree.js';

const SAFE_TARGET = /^(?:https?:\/\/|mailto:)./i;
const LANGUAGE = /^[\w+#.-]{1,32}(?!\S)/;
const CHECKBOX = /^\[[ xX]\] /;
const LINE_END = /\r\n?|\n/;
const STYLES: Record<string, Style> = { strong_open: 'strong', em_open: 'emphasis', s_open: 'strike' };

/** CommonMark, with GFM's tables, strikes, task items and bare URLs. The tree is shallow, whatever the source. */
export function parseMarkdown(source: string): Block[] {
  const tokens = tokenize(source);
  const usedLabels = new Set<unknown>();
  let sourceLines: string[] | undefined;
  let position = 0;

  /** Reads each child of the token just read, and then its closing token. */
  function children<Child>(read: (token: Token) => Child | undefined): Child[] {
    const result: Child[] = [];
    for (let token = tokens[position++]; token && token.nesting >= 0; token = tokens[position++]) {
      const child = read(token);
      if (child) result.push(child);
    }
    return result;
  }

  const inlines = (): Inline[] => children((token) => toInlines(token.children ?? []))[0] ?? [];

  function item(): Block[] {
    const isTask = CHECKBOX.test(tokens[position + 1]?.content ?? '');
    const blocks = children(block);
    if (isTask && blocks[0]?.type === 'paragraph') markAsTask(blocks[0].children);
    return blocks;
  }

  function list(token: Token): List {
    const items = children(item);
    return token.tag === 'ol'
      ? { type: 'list', start: Number(token.attrGet('start') ?? 1), items }
      : { type: 'list', items };
  }

  function table(): Table {
    const align: Alignment[] = [];
    const cell = (token: Token) => {
      if (token.tag === 'th') align.push(token.attrGet('style')?.toString().split(':')[1] as Alignment);
      return inlines();
    };
    const [header = [], ...rows] = children(() => children(() => children(cell))).flat();
    return { type: 'table', align, header, rows };
  }

  /** A definition that no link uses is text that someone meant to show, such as a list of sources. */
  function unusedDefinition(token: Token): Block | undefined {
    if (!sourceLines) {
      sourceLines = source.split(LINE_END);
      for (const inline of tokens.flatMap((each) => each.children ?? [])) {
        if (targetOf(inline)) usedLabels.add(inline.meta?.label);
      }
    }
    if (usedLabels.delete(token.meta?.label)) return undefined;
    const written = sourceLines.slice(...(token.map ?? [])).join('\n');
    const text: Inline[] = [];
    appendText(text, written.slice(written.indexOf('[')));
    return { type: 'paragraph', children: text };
  }

  function block(token: Token): Block | undefined {
    switch (token.type) {
      case 'paragraph_open':
        return { type: 'paragraph', children: inlines() };
      case 'heading_open':
        return { type: 'heading', level: Number(token.tag.slice(1)), children: inlines() };
      case 'blockquote_open':
        return { type: 'quote', children: children(block) };
      case 'bullet_list_open':
      case 'ordered_list_open':
        return list(token);
      case 'table_open':
        return table();
      case 'hr':
        return { type: 'rule' };
      case 'reference_definition':
        return unusedDefinition(token);
      default: {
        const language = LANGUAGE.exec(token.info.trim())?.[0] ?? '';
        return { type: 'codeBlock', language, text: token.content.replace(/\n$/, '') };
      }
    }
  }

  return children(block);
}

function markAsTask(inlines: Inline[]): void {
  const [first] = inlines;
  if (first?.type !== 'text' || !CHECKBOX.test(first.text)) return;
  inlines.splice(
    0,
    1,
    { type: 'checkbox', checked: first.text[1] !== ' ' },
    { type: 'text', text: first.text.slice(3) },
  );
}

function targetOf(token: Token): string | undefined {
  const url = String(token.attrGet('href') ?? token.attrGet('src'));
  return SAFE_TARGET.test(url) ? url : undefined;
}

// An entity can put a line end into text.
function appendText(inlines: Inline[], text: string): void {
  for (const [index, line] of text.split(LINE_END).entries()) {
    if (index > 0) inlines.push({ type: 'break' });
    if (line) appendInline(inlines, { type: 'text', text: line });
  }
}

type Span = Extract<Inline, { children: Inline[] }>;

function toInlines(tokens: Token[]): Inline[] {
  const root: Inline[] = [];
  const spans: Span[] = [];
  // For each open token, whether it made a span.
  const opened: boolean[] = [];
  const current = () => spans.at(-1)?.children ?? root;

  function open(token: Token): void {
    const span = spanOf(token);
    const isKept = span !== undefined && !spans.some(({ type }) => type === span.type);
    opened.push(isKept);
    if (!isKept) return;
    current().push(span);
    spans.push(span);
  }

  function close(): void {
    const span = opened.pop() ? spans.pop() : undefined;
    if (span?.type === 'link' && span.children.length === 0) span.children.push({ type: 'text', text: span.url });
  }

  function read(token: Token): void {
    if (token.type === 'image') {
      open(token);
      token.children?.forEach(read);
      close();
    } else if (token.nesting > 0) open(token);
    else if (token.nesting < 0) close();
    else if (token.type === 'code_inline') current().push({ type: 'code', text: token.content });
    else if (token.tag === 'br') current().push({ type: 'break' });
    else appendText(current(), token.content);
  }

  tokens.forEach(read);
  return root;
}

function spanOf(token: Token): Span | undefined {
  const style = STYLES[token.type];
  if (style) return { type: style, children: [] };
  const url = targetOf(token);
  return url ? { type: 'link', url, children: [] } : undefined;
}
