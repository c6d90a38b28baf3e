import type { Entry, FileRef } from '@gatehouse/core';

const BYTES_PER_TOKEN = 4;
const TOKENS_PER_ENTRY = 4;
const TOKENS_PER_IMAGE = 1200;
// Pages are not counted, and a large PDF is mostly pictures and fonts.
const PDF = { bytesPerToken: 50, leastTokens: 1200, mostTokens: 6000 };
const TOKENS_PER_NAME = 20;
const CUT = '\n[...]\n';

const tokensOfText = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

export function tokensOfFile({ kind, size }: FileRef, textCharacters: number): number {
  if (kind === 'image') return TOKENS_PER_IMAGE;
  if (kind === 'pdf') return Math.min(PDF.mostTokens, PDF.leastTokens + Math.ceil(size / PDF.bytesPerToken));
  return TOKENS_PER_NAME + (kind === 'text' ? Math.ceil(Math.min(size, textCharacters) / BYTES_PER_TOKEN) : 0);
}

/** An estimate that needs no tokenizer. It counts bytes, so that scripts with dense tokens are not far undercounted. */
export function tokensOf(entries: Entry[]): number {
  let tokens = 0;
  for (const entry of entries) {
    tokens += TOKENS_PER_ENTRY + tokensOfText(entry.text);
    if (entry.role === 'assistant') for (const call of entry.toolCalls ?? []) tokens += tokensOfText(call.arguments);
    else for (const file of entry.files ?? []) tokens += file.refused ? TOKENS_PER_NAME : file.tokens;
  }
  return tokens;
}

function shortened(entry: Entry, tokens: number): Entry {
  const keep = Math.floor((entry.text.length * tokens) / tokensOfText(entry.text) / 2);
  if (!(keep * 2 + CUT.length < entry.text.length)) return entry;
  return {
    ...entry,
    text: (entry.text.slice(0, keep) + CUT + entry.text.slice(entry.text.length - keep)).toWellFormed(),
  };
}

/**
 * The store gives whole turns that fit the window, newest first, or else the last turn alone. That one is
 * shortened rather than forgotten, since the next question is most often about it. Its files stay whole.
 */
export function historyOf(turns: Entry[][], windowTokens: number): Entry[] {
  const entries = turns.toReversed().flat();
  if (turns.length !== 1 || tokensOf(entries) <= windowTokens) return entries;
  return entries.map((entry) => shortened(entry, windowTokens / entries.length));
}
