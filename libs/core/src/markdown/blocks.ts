import type { Block } from './tree.js';

type OfType<Type> = Extract<Block, { type: Type }>;

/** How a platform writes each kind of block. `around` is whatever it must know of the blocks that enclose one. */
export type BlockRules<Around> = {
  [Type in Exclude<Block['type'], 'rule'>]: (block: OfType<Type>, around: Around) => string;
};

export type RenderBlocks<Around> = (blocks: Block[], around: Around, separator?: string) => string;

/** For a platform with no markup for a horizontal rule. A block that shows nothing leaves no gap. */
export function blockRenderer<Around>(rules: BlockRules<Around>): RenderBlocks<Around> {
  const render = (block: Block, around: Around) =>
    block.type === 'rule' ? '———' : rules[block.type](block as never, around);
  return (blocks, around, separator = '\n\n') =>
    blocks
      .map((block) => render(block, around))
      .filter(Boolean)
      .join(separator);
}
