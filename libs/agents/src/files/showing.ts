import {
  codeFence,
  type Entry,
  type EntryFile,
  type FileFault,
  type FileReader,
  type ToolEntry,
  type UserEntry,
} from '@gatehouse/core';
import { textOf } from './readable.js';

const FAULTS: Partial<Record<FileFault['notice'], string>> = {
  fileTooLarge: 'is too large to be read',
  filesTooMany: 'and all after it were left out: there are too many',
  fileUnavailable: 'could not be fetched',
  voiceUnclear: 'could not be transcribed',
};

export interface Showing {
  files: FileReader;
  /** Those whose content the model gets. The others are only named. */
  shown: ReadonlySet<EntryFile>;
  expired: ReadonlySet<EntryFile>;
  textCharacters: number;
}

export const faultNote = ({ name, notice }: FileFault): string =>
  `[The file ${JSON.stringify(name)} ${FAULTS[notice] ?? 'cannot be read'}.]`;

export const fileLabel = ({ name, type, size }: EntryFile): string =>
  `The file ${JSON.stringify(name)} (${type}, ${size} bytes)`;

async function noteOf(file: EntryFile, { files, shown, expired, textCharacters }: Showing): Promise<string> {
  const label = fileLabel(file) + (file.sends ? ', which is sent to the person with your answer,' : '');
  if (file.transcribed) return `[${label} is a recording. Its words are above.]`;
  if (expired.has(file)) return `[${label} has expired.]`;
  if (!shown.has(file)) return `[${label} cannot be shown to you.]`;
  if (file.kind !== 'text') return `[${label} is attached.]`;
  const text = await textOf(file, files, textCharacters);
  const holds = text.length > textCharacters ? `is cut to its first ${textCharacters} characters` : 'holds';
  return `[${label} ${holds}:]\n${codeFence(text.slice(0, textCharacters).toWellFormed())}`;
}

async function withNotes<Kind extends UserEntry | ToolEntry>(entry: Kind, showing: Showing): Promise<Kind> {
  const notes = await Promise.all((entry.files ?? []).map((file) => noteOf(file, showing)));
  const faults = entry.role === 'user' ? (entry.fileFaults ?? []).map(faultNote) : [];
  const files = entry.files?.filter((file) => showing.shown.has(file) && file.kind !== 'text');
  return { ...entry, text: [entry.text, ...notes, ...faults].filter(Boolean).join('\n\n'), files };
}

/**
 * Entries as a model's client takes them: every file is named in the text, text files are quoted there, and `files`
 * holds only what is to be sent as bytes. Not every wire lets a tool's result hold those, so they follow its step.
 */
export async function showFiles(entries: Entry[], showing: Showing): Promise<Entry[]> {
  const result: Entry[] = [];
  const fromTools: EntryFile[] = [];
  for (const [position, original] of entries.entries()) {
    const entry = original.role !== 'assistant' && original.files ? await withNotes(original, showing) : original;
    result.push(entry);
    if (entry.role === 'tool') fromTools.push(...(entry.files ?? []));
    if (fromTools.length > 0 && entries[position + 1]?.role !== 'tool')
      result.push({
        role: 'user',
        text: '[Not from the user] The files of those results:',
        files: fromTools.splice(0),
      });
  }
  return result;
}
