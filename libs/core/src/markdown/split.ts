import type { TextFormat } from '../channel/outgoing.js';
import { parseMarkdown } from './parse.js';
import { blockPieces, type Piece } from './pieces.js';
import type { Block } from './tree.js';

/**
 * Renders Markdown as messages that each fit the format, always the same ones for the same input.
 * A block, a line, a word, a link or a character is divided only when it alone is too long.
 */
export function renderParts(markdown: string, format: TextFormat): string[] {
  const blocks = parseMarkdown(markdown);
  const whole = format.render(blocks);
  const parts = isShortEnough(whole, format) ? [whole] : split(blocks, format);
  return parts.filter((part) => part.trim() !== '');
}

function isShortEnough(rendered: string, format: TextFormat): boolean {
  return (format.measure?.(rendered) ?? rendered.length) <= format.maxLength;
}

function split(blocks: Block[], format: TextFormat): string[] {
  const parts: string[] = [];
  // A stack, with the next piece on top.
  const pending = blockPieces(blocks).reverse();
  const fits = (part: Block[]) => isShortEnough(format.render(part), format);
  const nextPieces = (count: number) => assemble(pending.slice(-count).reverse());

  for (let next = pending.at(-1); next; next = pending.at(-1)) {
    const fitting = largestCount(pending.length, (count) => fits(nextPieces(count)));
    if (fitting === 0 && next.divide) {
      pending.pop();
      for (const piece of next.divide(fits).toReversed()) pending.push(piece);
    } else {
      // Under a limit with no room for one code point and its markup, that goes alone and is not lost.
      const count = Math.max(fitting, 1);
      parts.push(format.render(nextPieces(count)));
      pending.length -= count;
    }
  }
  return parts;
}

function assemble(pieces: Piece[]): Block[] {
  const part: Block[] = [];
  for (const piece of pieces) piece.addTo(part);
  return part;
}

/** Doubles and then bisects, so that the cost follows the size of one part, and not of all that is left. */
function largestCount(max: number, accepts: (count: number) => boolean): number {
  let accepted = 0;
  let refused = max + 1;
  while (refused - accepted > 1) {
    const count = refused > max ? Math.min(accepted * 2 || 1, max) : (accepted + refused) >> 1;
    if (accepts(count)) accepted = count;
    else refused = count;
  }
  return accepted;
}
