import MarkdownIt, { type StateBlock, type Token } from 'markdown-it';

// A quote is one level, and a list is two.
const MAX_LEVEL = 20;
const MAX_LAZY_LINES = 1000;
const OUTER_PIPES = /^\||(?<!\\)\|$/g;
const PIPE = /(?<!\\)\|/;

type BlockRule = (state: StateBlock, startLine: number, endLine: number, silent: boolean) => boolean;

const parser = new MarkdownIt({ html: false, linkify: true });
// The inline rule of this name stays, and finds URLs that have a scheme. This one guesses, and costs far more.
parser.core.ruler.disable(['linkify', 'strip_references']);
// Targets are judged when the tree is built, where a refused link can keep its label.
parser.validateLink = () => true;
parser.normalizeLinkText = (url) => url;

const blockRules = parser.block.ruler.getRules('');
const table = blockRules[0] as BlockRule;
const paragraph = blockRules.at(-1) as BlockRule;

/** markdown-it drops whatever lies beyond its own limit on nesting. */
const deepBlockAsText: BlockRule = (state, ...rest) => state.level >= MAX_LEVEL && paragraph(state, ...rest);

/** Each quote scans all the unmarked lines that might continue it, which takes quadratic time unless it is capped. */
const endOfLazyQuote: BlockRule = (state, _start, _end, silent) => {
  if (!silent || state.parentType !== 'blockquote') return false;
  const env = state.env as { lazyLines?: number };
  env.lazyLines = (env.lazyLines ?? 0) + 1;
  return env.lazyLines > MAX_LAZY_LINES;
};

/** GFM drops the cells that a row has too many, as when code holds a pipe. Here they join the last cell. */
const tableWithSurplusCells: BlockRule = (state, startLine, endLine, silent) => {
  const firstToken = state.tokens.length;
  if (!table(state, startLine, endLine, silent)) return false;
  let written: string[] = [];
  let cells: Token[] = [];
  for (const token of state.tokens.slice(firstToken)) {
    if (token.type === 'tr_open' && token.map) {
      const line = state.getLines(...token.map, state.blkIndent, false);
      written = line.trim().replace(OUTER_PIPES, '').split(PIPE);
      cells = [];
    } else if (token.type === 'inline') cells.push(token);
    else if (token.type === 'tr_close' && written.length > cells.length) {
      const rest = written.slice(cells.length - 1).join('|');
      (cells.at(-1) as Token).content = rest.replaceAll('\\|', '|').trim();
    }
  }
  return true;
};

parser.block.ruler.at('table', tableWithSurplusCells, { alt: ['paragraph', 'reference'] });
parser.block.ruler.before('table', 'deep_block_as_text', deepBlockAsText);
parser.block.ruler.before('paragraph', 'end_of_lazy_quote', endOfLazyQuote, { alt: ['blockquote'] });

export function tokenize(source: string): Token[] {
  return parser.parse(source, {});
}
