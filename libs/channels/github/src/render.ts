import { codeSpan, escapeInline, type TextFormat, toMarkdown } from '@gatehouse/core';
import { MARKER_ROOM } from './marker.js';

const MAX_COMMENT_LENGTH = 65_536;
// A second @ is taken along: left just after the code, it would start a mention of its own.
const MENTION = /((?<![a-zA-Z\d])@[a-zA-Z\d][\w/@-]*)/;

export const format: TextFormat = {
  render: (blocks) => toMarkdown(blocks, writeText),
  maxLength: MAX_COMMENT_LENGTH - MARKER_ROOM,
};

/** An escaped mention still notifies; one in code does not. Other bots obey a line that starts with a slash. */
function writeText(text: string): string {
  return text
    .split(MENTION)
    .map((piece, index) => (index % 2 === 1 ? codeSpan(piece) : escapeInline(piece)))
    .join('')
    .replace(/^\/(?=[a-z])/i, '\\/');
}
