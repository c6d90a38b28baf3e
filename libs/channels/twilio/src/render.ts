import { type Block, type Inline, isBareLink, type List, plainText, type TextFormat } from '@gatehouse/core';
import { isGsm, withStandIns } from './gsm.js';

const MAX_BODY_LENGTH = 1600;

/** Parts can arrive out of order. */
export const labelOf = (index: number, count: number): string => (count > 1 ? `(${index}/${count}) ` : '');

export const formatOf = (maxParts: number): TextFormat => ({
  render(blocks) {
    const cheap = new Layout(withStandIns).blocks(blocks, '\n\n');
    // Where the text needs Unicode anyway, stand-ins save nothing.
    return (isGsm(cheap) ? cheap : new Layout((text) => text).blocks(blocks, '\n\n')).trim();
  },
  maxLength: MAX_BODY_LENGTH - labelOf(99, 99).length,
  maxParts,
});

/** Plain text with no padding, since every character is paid for. Code and links are never respelled. */
class Layout {
  constructor(private readonly spell: (prose: string) => string) {}

  blocks(blocks: Block[], separator: string): string {
    return blocks
      .map((block) => this.block(block))
      .filter(Boolean)
      .join(separator);
  }

  private block(block: Block): string {
    switch (block.type) {
      case 'paragraph':
      case 'heading':
        return this.inlines(block.children);
      case 'codeBlock':
        return block.text.replaceAll('\t', '  ');
      case 'quote':
        return this.blocks(block.children, '\n').replace(/^/gm, '> ');
      case 'list':
        return this.list(block);
      case 'table':
        return [block.header, ...block.rows].map((row) => row.map((cell) => this.inlines(cell)).join('; ')).join('\n');
      case 'rule':
        return '---';
    }
  }

  private list({ start, items }: List): string {
    const lines = items.map((item) => this.blocks(item, '\n').replaceAll('\n', '\n  '));
    return lines.map((line, index) => `${start === undefined ? '-' : `${start + index}.`} ${line}`).join('\n');
  }

  private inlines(inlines: Inline[]): string {
    return plainText(inlines.map((node) => this.respelled(node)));
  }

  private respelled(node: Inline): Inline {
    if (node.type === 'text') return { ...node, text: this.spell(node.text) };
    if (node.type === 'checkbox') return { type: 'text', text: node.checked ? '(x)' : '( )' };
    if (!('children' in node) || (node.type === 'link' && isBareLink(node))) return node;
    return { ...node, children: node.children.map((child) => this.respelled(child)) };
  }
}
