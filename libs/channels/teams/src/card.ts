import {
  type Block,
  type Button,
  type Inline,
  type JsonObject,
  monospaceTable,
  parseMarkdown,
  plainText,
} from '@gatehouse/core';

const LOOKS = { strong: { weight: 'Bolder' }, emphasis: { italic: true }, strike: { strikethrough: true } };
const CODE = { fontType: 'Monospace' };

/**
 * The text goes inside the card: Teams would make two messages of an activity with both, and neither could be edited.
 * It is written as text runs, in which no Markdown is read, so an approver sees arguments as they are.
 */
export function cardOf(markdown: string, buttons: Button[]): JsonObject {
  return {
    contentType: 'application/vnd.microsoft.card.adaptive',
    content: {
      type: 'AdaptiveCard',
      version: '1.5',
      msteams: { width: 'Full' },
      body: parseMarkdown(markdown)
        .flatMap(paragraphsOf)
        .filter((inlines) => inlines.length > 0)
        .map((inlines) => ({ type: 'RichTextBlock', inlines })),
      actions: buttons.map(({ label, value }) => ({ type: 'Action.Submit', title: label, data: { choice: value } })),
    },
  };
}

function paragraphsOf(block: Block): JsonObject[][] {
  switch (block.type) {
    case 'paragraph':
    case 'heading':
      return [runsOf(block.children, {})];
    case 'codeBlock':
    case 'table': {
      const code = block.type === 'table' ? monospaceTable(block) : block.text;
      // Ordinary spaces at the start of a line, and several in a row, would collapse.
      return [
        runsOfText(
          code.replace(/^ +| {2,}/gm, (spaces) => '\u00a0'.repeat(spaces.length)),
          CODE,
        ),
      ];
    }
    case 'quote':
      return block.children.flatMap(paragraphsOf);
    case 'list':
      return block.items.flatMap((item, index) => {
        const [first = [], ...rest] = item.flatMap(paragraphsOf);
        return [[...runsOfText(block.start === undefined ? '• ' : `${block.start + index}. `, {}), ...first], ...rest];
      });
    case 'rule':
      return [];
  }
}

function runsOf(inlines: Inline[], look: JsonObject): JsonObject[] {
  return inlines.flatMap((node) => {
    if (node.type === 'strong' || node.type === 'emphasis' || node.type === 'strike') {
      return runsOf(node.children, { ...look, ...LOOKS[node.type] });
    }
    return runsOfText(plainText([node]), node.type === 'code' ? { ...look, ...CODE } : look);
  });
}

/** A card replaces "{{DATE(…)}}" and "{{TIME(…)}}" in a run, so no run holds both braces. */
function runsOfText(whole: string, look: JsonObject): JsonObject[] {
  return whole
    .split(/(?<=\{)(?=\{(?:DATE|TIME))/)
    .filter(Boolean)
    .map((text) => ({ type: 'TextRun', text, ...look }));
}
