const INLINE_MARKUP = new RegExp(
  [
    /[\\`*[\]<~|]/,
    /(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/u,
    /&(?=#?\w+;)/,
    /(?<!\S)#(?=#*(?!\S))/,
    // A bare URL would swallow the escapes, and the markup, that follow it.
    /:(?=\/\/)|(?<=www)\./,
  ]
    .map(({ source }) => source)
    .join('|'),
  'giu',
);
const BLOCK_MARKER = /(?<=^|\n)(?:[>+=:-]|\d{1,9}[.)](?!\S))/g;
// What a parser trims: space at either end of a line, and empty lines.
const TRIMMED_SPACE = /(?<=^|\n)\s|[^\S\n](?=\n)|\s$/g;

/** For text within a line. */
export function escapeInline(text: string): string {
  return text.replace(INLINE_MARKUP, (mark) => (mark === '<' ? '&lt;' : `\\${mark}`));
}

/** Keeps the lines of a paragraph, already escaped by `escapeInline`, from starting blocks or losing space. */
export function escapeLines(markdown: string): string {
  return markdown
    .replace(BLOCK_MARKER, (marker) => `${marker.slice(0, -1)}\\${marker.at(-1)}`)
    .replace(TRIMMED_SPACE, (space) => `&#${space.charCodeAt(0)};`);
}

/** Markdown that shows exactly this text, as one paragraph or within one. */
export function escapeMarkdown(text: string): string {
  return escapeLines(escapeInline(text.replace(/\r\n?/g, '\n')));
}

/** A code block that shows exactly this text. It must start on a line of its own. */
export function codeFence(text: string, language = ''): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language.replace(/[^\w+#.-]/g, '')}\n${text}\n${fence}`;
}

/** Inline code that shows this text, on one line. */
export function codeSpan(text: string): string {
  const line = text.replace(/\r\n?|\n/g, ' ');
  const ticks = backticksAround(line, 1);
  // A parser strips one space from each end, unless there is nothing else.
  const padding = /^[` ]|[` ]$/.test(line) && /[^ ]/.test(line) ? ' ' : '';
  return line && ticks + padding + line + padding + ticks;
}

function backticksAround(text: string, atLeast: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), atLeast));
}
