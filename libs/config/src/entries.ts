import { readdirSync } from 'node:fs';
import { extname, join } from 'node:path';
import { codeOf } from '@gatehouse/core';
import type { Fault } from './faults.js';

export const ENTRY_NAME = /^[A-Za-z\d][\w.-]{0,63}$/;

/** The files of one kind in a part of the bot's folder, in order of name. Hidden files are editors' and mounts'. */
export function entriesIn(folder: string, part: string, extension: string, faults: Fault[]) {
  let files: string[] = [];
  try {
    files = readdirSync(join(folder, part));
  } catch (error) {
    const problem = `This folder cannot be read (${codeOf(error)}).`;
    if (codeOf(error) !== 'ENOENT')
      faults.push({ file: part, problem, fix: 'Make it a folder that this user may read.' });
  }
  const entries = new Map<string, { name: string; file: string }>();
  for (const base of files.filter((each) => !each.startsWith('.') && extname(each).toLowerCase() === extension)) {
    const entry = { name: base.slice(0, -extension.length), file: `${part}/${base}` };
    const twin = entries.get(entry.name);
    if (twin) {
      faults.push({ file: entry.file, problem: `${twin.file} has the same name.`, fix: 'Rename one of them.' });
    } else if (!ENTRY_NAME.test(entry.name)) {
      const fix = 'Rename it, with up to 64 letters, digits, dots, hyphens and underscores.';
      faults.push({ file: entry.file, problem: "This file's name cannot serve as a name.", fix });
    }
    entries.set(entry.name, entry);
  }
  return [...entries.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}
