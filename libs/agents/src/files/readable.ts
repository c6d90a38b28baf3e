import { buffer } from 'node:stream/consumers';
import type { EntryFile, FileReader, FileRef, ReadableFile } from '@gatehouse/core';

/** Stops reading once it has more than `characters`. */
export async function textOf(file: FileRef, files: FileReader, characters = Infinity): Promise<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let text = '';
  for await (const chunk of files.open(file)) {
    // Spreadsheets and shells on Windows write UTF-16, and mark it.
    decoder ??= new TextDecoder(chunk[0] === 0xff ? 'utf-16le' : chunk[0] === 0xfe ? 'utf-16be' : 'utf-8');
    text += decoder.decode(chunk, { stream: true });
    if (text.length > characters) return text;
  }
  return text + (decoder?.decode() ?? '');
}

/** A file as a bot's own code gets it. Reading it marks it as used. */
export function readableFile(file: EntryFile, files: FileReader): ReadableFile {
  const { name, type, kind, size } = file;
  const used = () => Object.assign(file, { used: true });
  return {
    name,
    type,
    kind,
    size,
    stream: () => files.open(used()),
    bytes: () => buffer(files.open(used())),
    text: () => textOf(used(), files),
  };
}
