import { randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { codeOf } from '@gatehouse/core';

export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    // ESRCH is how /proc reports a process that ended in the middle of a read.
    if (['ENOENT', 'ENOTDIR', 'ESRCH'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function readText(file: string): string | undefined {
  return unlessMissing(() => readFileSync(file, 'utf8'));
}

/** A file that a power cut left unfinished counts as missing. */
export function readJson<T>(file: string): T | undefined {
  const text = readText(file) ?? '';
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  return unlessMissing(() => readdirSync(folder)) ?? [];
}

export function makeFolder(folder: string, mode = 0o700): string {
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, mode);
  return folder;
}

/** Readers see the old text or the new, never a part. */
export function writePrivate(file: string, text: string): void {
  const draft = `${file}.${randomUUID()}`;
  writeFileSync(draft, text, { mode: 0o600 });
  renameSync(draft, file);
}

/** False when somebody else's folder, with something in it, got there first. */
export function moveIntoPlace(draft: string, folder: string): boolean {
  try {
    renameSync(draft, folder);
    return true;
  } catch (error) {
    if (codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

export async function flushToDisk(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}
