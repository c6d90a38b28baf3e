import { ENTRY_NAME } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { type BotFolder, freeName, jsonText, SCHEMA_FILES } from './bot-folder.js';
import type { Questions } from './questions.js';

export type EntryFlags = { name?: string; yes?: boolean } & Record<string, unknown>;

/** A name for a new file in gateways/. */
export async function chooseEntryName(
  folder: BotFolder,
  questions: Questions,
  usual: string,
  given?: string,
): Promise<string> {
  const entries = folder.gateways();
  const objection = (name: string) => {
    if (!ENTRY_NAME.test(name)) return 'Use up to 64 letters, digits, dots, hyphens and underscores.';
    // Some file systems ignore case.
    const twin = entries.find((entry) => entry.name.toLowerCase() === name.toLowerCase());
    return twin && `${twin.file} is there already. Choose another name, or edit that file.`;
  };
  const free = freeName(usual, (name) => objection(name) !== undefined);
  const name = given ?? (await questions.text('A name for it, which its file takes too', free, objection));
  if (objection(name)) throw new SetupError(`--name: ${objection(name)}`);
  return name;
}

/** Gives the file's path, as seen from the current folder. */
export async function writeEntry(
  folder: BotFolder,
  name: string,
  entry: object,
  variables: Map<string, string>,
): Promise<string> {
  const file = `gateways/${name}.json`;
  await folder.apply({ create: { [file]: jsonText({ $schema: `../${SCHEMA_FILES.gateway}`, ...entry }) }, variables });
  return folder.show(file);
}
