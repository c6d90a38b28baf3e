import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';

export const shellWord = (word: string): string =>
  /^[\w./@:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

/** A command as it can be typed in the current folder. */
export function commandLine(args: string): string {
  const bin = fileURLToPath(new URL('../../bin/gatehouse', import.meta.url));
  return `${bin.includes('/node_modules/') ? 'gatehouse' : shellWord(relative('.', bin))} ${args}`;
}
