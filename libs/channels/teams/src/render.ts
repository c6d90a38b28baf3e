import {
  type Block,
  escapeInline,
  type Inline,
  monospaceTable,
  plainText,
  type TextFormat,
  toMarkdown,
} from '@gatehouse/core';

// Parsed Markdown never holds this character.
const LINE_END = '\0';

export const format: TextFormat = {
  // Teams joins lines that do not end in two spaces.
  render: (blocks) =>
    toMarkdown(blocks.map(withinSubset), writeText).replace(/\0(\n)?/g, (_, end) => (end ? '  \n' : '')),
  maxLength: 16_000,
  // A card spends more on its structure than on its text.
  maxLengthWithButtons: 2000,
  // Teams counts the whole activity, as JSON.
  measure: (rendered) => JSON.stringify(rendered).length,
};

/** Teams renders some HTML, and so reads entities. */
function writeText(text: string): string {
  return text.split('&').map(escapeInline).join('&amp;');
}

/** Not every client shows headings, tables and task lists. */
function withinSubset(block: Block): Block {
  switch (block.type) {
    case 'paragraph':
      return { ...block, children: block.children.flatMap(plainer) };
    case 'heading': {
      const children = block.children.flatMap((node) => (node.type === 'strong' ? node.children : node));
      return { type: 'paragraph', children: [{ type: 'strong', children: children.flatMap(plainer) }] };
    }
    case 'table':
      return { type: 'codeBlock', language: '', text: monospaceTable(block) };
    case 'quote':
      return { ...block, children: block.children.map(withinSubset) };
    case 'list':
      return { ...block, items: block.items.map((item) => item.map(withinSubset)) };
    default:
      return block;
  }
}

function plainer(node: Inline, index: number, siblings: Inline[]): Inline | Inline[] {
  const endsText = node.type === 'break' && index > 0 && plainText(siblings.slice(index - 1, index)).trim() !== '';
  if (endsText) return [{ type: 'text', text: LINE_END }, node];
  if (node.type === 'checkbox') return { type: 'text', text: node.checked ? '☑' : '☐' };
  return 'children' in node ? { ...node, children: node.children.flatMap(plainer) } : node;
}
