import { isDeepStrictEqual } from 'node:util';
import { parseEnvText } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { lineEndOf, withLine } from './lines.js';

/** The text of a `.env` with one variable set. The reader has no escapes, so it is asked which spelling is right. */
export function withVariable(text: string, name: string, value: string): string {
  const wanted = { ...parseEnvText(text), [name]: value };
  const present = new RegExp(`^(\\uFEFF?[ \\t]*(?:export )?)${name}[ \\t]*=.*`, 'm');
  const quotes = /^[\w.,:@/+=-]*$/.test(value) ? [''] : ["'", '"', '`', ''];
  for (const quote of quotes) {
    const line = `${name}=${quote}${value.replaceAll('\n', lineEndOf(text))}${quote}`;
    const candidates = [text.replace(present, (_, start: string) => start + line), withLine(text, line)];
    const exact = candidates.find((candidate) => isDeepStrictEqual(parseEnvText(candidate), wanted));
    if (exact !== undefined) return exact;
  }
  throw new SetupError(
    `${name} cannot be written to .env so that it reads back exactly. Close any open quote in .env, ` +
      'or keep the value in a file of its own and name that with the flag that ends in -file. Nothing was written.',
  );
}
