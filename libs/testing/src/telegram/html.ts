import { badRequest } from './refusal.js';

const TAGS = new Set('a b blockquote code del em i ins pre s strike strong tg-emoji tg-spoiler u'.split(' '));
const NAMED: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"' };

// The last choice is a `<` that opens no well-formed tag. A bare `&` or `>` is text to Telegram.
const MARKUP = /&(lt|gt|amp|quot|#\d{1,6}|#x[\da-fA-F]{1,5});|<(\/?)([\w-]+)(?:\s+[\w-]+(?:="[^"]*")?)*\s*>|</g;

const unparsable = (cause: string) => badRequest(`can't parse entities: ${cause}`);

/** The text that people see. Refuses the markup that Telegram refuses. */
export function visibleText(html: string): string {
  const open: string[] = [];
  const text = html.replace(MARKUP, (_, entity?: string, closing?: string, tag: string = '') => {
    if (entity) return NAMED[entity] ?? String.fromCodePoint(Number(`0${entity.slice(1)}`));
    const name = tag.toLowerCase();
    if (!TAGS.has(name)) throw unparsable(`Unsupported start tag "${name}"`);
    if (!closing) open.push(name);
    else if (open.pop() !== name) throw unparsable(`Unmatched end tag "</${name}>"`);
    return '';
  });
  if (open.length > 0) throw unparsable(`Can't find end tag corresponding to start tag "${open.at(-1)}"`);
  return text;
}
