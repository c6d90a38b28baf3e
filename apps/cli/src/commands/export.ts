import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { codeOf, SetupError } from '@gatehouse/core';
import { type AdminOptions, operate } from '../hosting/operator.js';

/** The file is private, and appears whole or not at all. */
async function writeWhole(file: string, lines: AsyncIterable<string | Uint8Array>): Promise<void> {
  const draft = `${file}.${process.pid}`;
  try {
    await pipeline(lines, createWriteStream(draft, { mode: 0o600, flags: 'wx', flush: true }));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error instanceof Error && 'syscall' in error
      ? new SetupError(`${file} cannot be written (${codeOf(error)}).`)
      : error;
  }
}

export async function exportWorkspace(folder: string, options: AdminOptions & { output?: string }): Promise<void> {
  await using operator = await operate(folder, options);
  const { workspace, output } = options;
  const lines = await operator.call('GET /workspaces/:workspace/export');
  if (!output) return await pipeline(lines, process.stdout, { end: false });
  await writeWhole(output, lines);
  operator.print({ workspace, file: output }, `Wrote "${workspace}" to ${output}. It holds no credential or token.`);
}
