import { type Block, type Inline, parseMarkdown } from '@gatehouse/core';

const MENTION = /(?<![a-z\d/])@([\w-]+)(?![\w-]|\/\w)(?:\[bot\])? */gi;
// Text with none of these has no code, quote, link or HTML.
const MARKUP = /[`<>[\t]|~~~| {4}|:\/\//;
const HTML_WITHOUT_MENTIONS = /<!--.*?(?:-->|$)|<(code|pre|blockquote)[\s>].*?(?:<\/\1>|$)/gis;
// The tree has no source positions, so each mention is tagged with its own, between private-use characters.
const POSITION_TAG = /\ue000(\d+)\ue000/g;

/** The text less its mentions of the bot, or undefined when its prose has none. `botName` is in lower case. */
export function withoutMention(body: string, botName: string): string | undefined {
  const inProse = MARKUP.test(body) ? positionsInProse(body, botName) : undefined;
  const rest = replaceMentions(body, botName, (mention, position) => (inProse?.has(position) === false ? mention : ''));
  return rest === body ? undefined : rest.replace(/^\s*\n/, '').trimEnd();
}

function replaceMentions(body: string, botName: string, replace: (mention: string, position: number) => string) {
  return body.replace(MENTION, (mention: string, name: string, position: number) =>
    name.toLowerCase() === botName ? replace(mention, position) : mention,
  );
}

function positionsInProse(body: string, botName: string): Set<number> {
  const tagged = replaceMentions(body, botName, (mention, position) => `@\ue000${position}\ue000${mention.slice(1)}`);
  if (tagged === body) return new Set();
  const prose = proseOf(parseMarkdown(tagged)).replace(HTML_WITHOUT_MENTIONS, '');
  return new Set(Array.from(prose.matchAll(POSITION_TAG), ([, position]) => Number(position)));
}

function proseOf(nodes: (Block | Inline)[]): string {
  return nodes
    .map((node) => {
      if (node.type === 'text') return node.text;
      if (node.type === 'list') return proseOf(node.items.flat());
      if (node.type === 'table') return proseOf([node.header, ...node.rows].flat(2));
      return 'children' in node && node.type !== 'quote' && node.type !== 'link' ? proseOf(node.children) : '';
    })
    .join(' ');
}
