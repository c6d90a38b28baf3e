import { codeOf, SetupError } from '@gatehouse/core';
import { readText } from './json-file.js';

/** A variable's value, or the text of the file that its `_FILE` twin names. Empty counts as unset. */
export function settingOf(variable: string): string | undefined {
  const twin = `${variable}_FILE`;
  const { [variable]: value, [twin]: file } = process.env;
  if (!file) return value || undefined;
  if (value) throw new SetupError(`${variable} and ${twin} are both set. Keep one.`);
  let text: string;
  try {
    text = readText(file).trim();
  } catch (error) {
    // The path is not quoted: the secret may have been pasted in its place.
    throw new SetupError(`The file that ${twin} names cannot be read (${codeOf(error) ?? 'not a text file'}).`);
  }
  if (!text) throw new SetupError(`The file that ${twin} names is empty.`);
  return text;
}
