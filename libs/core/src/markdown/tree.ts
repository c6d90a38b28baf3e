export type Style = 'strong' | 'emphasis' | 'strike';

/** Markdown, parsed. Raw HTML has no node: it is text. An image is a link. No style or link holds one of its own kind. */
export type Inline =
  | { type: 'text'; text: string }
  | { type: 'code'; text: string }
  | { type: Style; children: Inline[] }
  | { type: 'link'; url: string; children: Inline[] }
  | { type: 'checkbox'; checked: boolean }
  | { type: 'break' };

export type Alignment = 'left' | 'center' | 'right' | undefined;

export type Block =
  | { type: 'paragraph'; children: Inline[] }
  | { type: 'heading'; level: number; children: Inline[] }
  | { type: 'codeBlock'; language: string; text: string }
  | { type: 'quote'; children: Block[] }
  | { type: 'list'; start?: number; items: Block[][] }
  | { type: 'table'; align?: Alignment[]; header: Inline[][]; rows: Inline[][][] }
  | { type: 'rule' };

export type Link = Extract<Inline, { type: 'link' }>;
export type List = Extract<Block, { type: 'list' }>;
export type Table = Extract<Block, { type: 'table' }>;

/** Joins neighbouring text, so that a renderer sees each word whole. */
export function appendInline(inlines: Inline[], node: Inline): void {
  const last = inlines.at(-1);
  if (node.type === 'text' && last?.type === 'text') {
    inlines[inlines.length - 1] = { type: 'text', text: last.text + node.text };
  } else inlines.push(node);
}

/** Whether the link shows its own target. */
export function isBareLink({ url, children }: Link): boolean {
  const [label] = children;
  return children.length === 1 && label?.type === 'text' && label.text === url;
}
