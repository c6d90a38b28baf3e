import { graphemes } from './graphemes.js';
import { appendInline, type Block, type Inline, isBareLink, type Link, type List, type Table } from './tree.js';

/** A stretch of a tree that stays in one part, unless it alone is too long for a part. */
export interface Piece {
  addTo(part: Block[]): void;
  /** The same content in the next smaller units. Absent for a single code point. */
  divide?(fits: (part: Block[]) => boolean): Piece[];
}

/** Gives a node of the part being built. The first call for a part adds the node, and those around it, to that part. */
type Place<Node> = (part: Block[]) => Node;

/** The smallest piece of a paragraph. `gap` marks what separates lines or words. */
type Atom = Piece & { gap?: 'line' | 'word' };

const WORDS_AND_SPACES = /[ \t]+|[^ \t]+/g;
const CODE_DIVIDERS = [
  (text: string) => text.split(/(?=\n)/),
  (text: string) => text.split(/(?<=[ \t])(?=[^ \t])/),
  graphemes,
  (text: string) => Array.from(text),
];
const WORD_DIVIDERS = CODE_DIVIDERS.slice(2);

function placeIn<Siblings extends unknown[], Node extends Siblings[number]>(
  parent: Place<Siblings>,
  create: () => Node,
): Place<Node> {
  let latest: { part: Block[]; node: Node } | undefined;
  return (part) => {
    if (latest?.part !== part) {
      latest = { part, node: create() };
      parent(part).push(latest.node);
    }
    return latest.node;
  };
}

/** The place of the children of a copy of `node`, which starts with none. */
function childrenOf<Node extends { children: unknown[] }>(
  node: Node,
  parent: Place<unknown[]>,
): Place<Node['children']> {
  const copy = placeIn(parent, () => ({ ...node, children: [] }));
  return (part) => copy(part).children;
}

export function blockPieces(blocks: Block[], place: Place<Block[]> = (part) => part): Piece[] {
  return blocks.map((block) => ({
    addTo: (part) => place(part).push(block),
    divide: (fits) => divideBlock(block, place, fits),
  }));
}

function divideBlock(block: Block, place: Place<Block[]>, fits: (part: Block[]) => boolean): Piece[] {
  switch (block.type) {
    case 'paragraph':
    case 'heading':
      return groupAtoms(atomsOf(block.children, childrenOf(block, place)), ['line', 'word']);
    case 'quote':
      return blockPieces(block.children, childrenOf(block, place));
    case 'codeBlock':
      return codePieces(block, place);
    case 'list':
      return itemPieces(block, place);
    case 'table':
      return rowPieces(block, place, fits);
    case 'rule':
      return [];
  }
}

function itemPieces({ start, items }: List, place: Place<Block[]>): Piece[] {
  const list = placeIn(place, (): List => ({ type: 'list', items: [] }));
  return items.map((item, index) => {
    const siblings: Place<Block[][]> = (part) => {
      if (start !== undefined) list(part).start ??= start + index;
      return list(part).items;
    };
    return {
      addTo: (part) => siblings(part).push(item),
      divide: () =>
        blockPieces(
          item,
          placeIn(siblings, (): Block[] => []),
        ),
    };
  });
}

function rowPieces(whole: Table, place: Place<Block[]>, fits: (part: Block[]) => boolean): Piece[] {
  const headerOnly = (): Table => ({ ...whole, rows: [] });
  const asText = (rows: Inline[][][]) => blockPieces(rows.map(rowAsParagraph), place);
  // A header that takes over half of each part is not worth repeating.
  if (!fits([headerOnly(), headerOnly()])) return asText([whole.header, ...whole.rows]);
  const table = placeIn(place, headerOnly);
  return [
    { addTo: table, divide: () => asText([whole.header]) },
    ...whole.rows.map((row): Piece => ({ addTo: (part) => table(part).rows.push(row), divide: () => asText([row]) })),
  ];
}

function rowAsParagraph(cells: Inline[][]): Block {
  const children: Inline[] = [];
  for (const [column, cell] of cells.entries()) {
    if (column > 0) appendInline(children, { type: 'text', text: ' | ' });
    for (const node of cell) appendInline(children, node);
  }
  return { type: 'paragraph', children };
}

function codePieces(whole: { text: string }, place: Place<unknown[]>): Piece[] {
  const code = placeIn(place, () => ({ ...whole, text: '' }));
  return textPieces(whole.text, CODE_DIVIDERS, (part, text) => {
    const startsPart = part.length === 0;
    code(part).text += startsPart && text.startsWith('\n') ? text.slice(1) : text;
  });
}

function textPieces(
  whole: string,
  [divider, ...finer]: ((text: string) => string[])[],
  write: (part: Block[], text: string) => void,
): Piece[] {
  return (divider?.(whole) ?? []).map((text) => ({
    addTo: (part) => write(part, text),
    divide: finer.length > 0 ? () => textPieces(text, finer, write) : undefined,
  }));
}

function atomsOf(inlines: Inline[], place: Place<Inline[]>): Atom[] {
  const add = (node: Inline) => (part: Block[]) => appendInline(place(part), node);
  const writeText = (part: Block[], text: string) => add({ type: 'text', text })(part);
  // No part starts with a gap.
  const gapAtom = (gap: Atom['gap'], node: Inline): Atom => ({
    gap,
    addTo: (part) => part.length > 0 && add(node)(part),
  });
  const textAtom = (text: string): Atom =>
    text[0] === ' ' || text[0] === '\t'
      ? gapAtom('word', { type: 'text', text })
      : { addTo: (part) => writeText(part, text), divide: () => textPieces(text, WORD_DIVIDERS, writeText) };

  return inlines.flatMap((node): Atom | Atom[] => {
    switch (node.type) {
      case 'text':
        return node.text.match(WORDS_AND_SPACES)?.map(textAtom) ?? [];
      case 'break':
        return gapAtom('line', node);
      case 'checkbox':
        return { addTo: add(node) };
      case 'code':
        return { addTo: add(node), divide: () => codePieces(node, place) };
      case 'link':
        return { addTo: add(node), divide: () => groupAtoms(atomsOf(unlink(node), place), ['word']) };
      default:
        return atomsOf(node.children, childrenOf(node, place));
    }
  });
}

/** A link too long for a part becomes its label and then its target. A target too long for a part becomes text. */
function unlink(link: Link): Inline[] {
  if (isBareLink(link)) return link.children;
  return [...link.children, { type: 'text', text: ' ' }, { ...link, children: [{ type: 'text', text: link.url }] }];
}

/** Starts a group at each gap of the first kind. A group divides by the next kind. */
function groupAtoms(atoms: Atom[], [gap, ...finer]: Atom['gap'][]): Piece[] {
  if (!gap) return atoms;
  const groups: Atom[][] = [];
  for (const atom of atoms) {
    if (atom.gap === gap || groups.length === 0) groups.push([]);
    groups.at(-1)?.push(atom);
  }
  return groups.map((group) => ({
    addTo: (part) => group.forEach((atom) => atom.addTo(part)),
    divide: () => groupAtoms(group, finer),
  }));
}
