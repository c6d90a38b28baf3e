import { createReadStream } from 'node:fs';
import { codeOf, SetupError } from '@gatehouse/core';
import { type AdminOptions, operate } from '../hosting/operator.js';

async function* bytesOf(file: string): AsyncGenerator<Uint8Array> {
  try {
    yield* file === '-' ? process.stdin : createReadStream(file);
  } catch (error) {
    throw new SetupError(`${file} cannot be read (${codeOf(error)}).`);
  }
}

export async function importWorkspace(file: string, folder: string, options: Pick<AdminOptions, 'json'>) {
  await using operator = await operate(folder, options);
  const imported = await operator.call('POST /imports', { body: bytesOf(file) });
  const { workspace, rows, token } = imported;
  const counts = Object.entries(rows).map(([table, count]) => `${table} ${count}`);
  const lines = [
    `Imported "${workspace}": ${counts.join(', ') || 'it is empty'}.`,
    rows.connections && 'Enter the credentials of its connections again.',
    token && `Hand this token to its owner. It is shown only now:\n${token.secret}`,
  ];
  operator.print(imported, lines.filter(Boolean).join('\n'));
}
