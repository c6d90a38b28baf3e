import { applyEdits, findNodeAtLocation, type JSONPath, modify, type Node, parseTree } from 'jsonc-parser';
import { lineEndOf } from './lines.js';

const COMMENTS = String.raw`(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*`;
const COMMA_NEXT = new RegExp(`^(${COMMENTS}),`);
const COMMENT_NEXT = /^[ \t,]*\/[/*]/;

const nodeAt = (text: string, path: JSONPath) => findNodeAtLocation(parseTree(text) as Node, path);
const endOf = ({ offset, length }: Node) => offset + length;

/** JSON with one key set, and its comments and layout kept. */
export function withKey(text: string, path: JSONPath, value: unknown): string {
  if (value === undefined) return withoutKey(text, path);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const siblings = nodeAt(text, path.slice(0, -1))?.children ?? [];
  const edits = modify(text, path, value, {
    formattingOptions: { insertSpaces: !indent.includes('\t'), tabSize: indent.length, eol: lineEndOf(text) },
    // A new key would come between a key and the comment on its line.
    getInsertionIndex: () => siblings.findLastIndex((key) => !COMMENT_NEXT.test(text.slice(endOf(key)))) + 1,
  });
  return applyEdits(text, edits);
}

// `modify` would take the comments between this key and its neighbour too.
function withoutKey(text: string, path: JSONPath): string {
  const key = nodeAt(text, path)?.parent;
  if (!key) return text;
  const previous = key.parent?.children?.findLast(({ offset }) => offset < key.offset);
  const dropComma = (rest: string) => rest.replace(COMMA_NEXT, '$1');
  let before = text.slice(0, key.offset);
  const after = text.slice(endOf(key));
  if (previous && !COMMA_NEXT.test(after)) {
    before = before.slice(0, endOf(previous)) + dropComma(before.slice(endOf(previous)));
  }
  const endsLine = /^[ \t,]*\r?\n/.test(after);
  return (endsLine ? before.replace(/\r?\n[ \t]*$/, '') : before) + dropComma(after);
}
