import type { Store, StoredWorkspace } from '@gatehouse/store';
import { COLUMNS, FORMAT } from './format.js';

/** As the workspace was at one moment. */
export async function* linesOf({ archive }: Store, { id, name, agent }: StoredWorkspace): AsyncGenerator<string> {
  yield `${JSON.stringify({ ...FORMAT, id, name, agent })}\n`;
  let count = 0;
  for await (const { table, rows } of archive.read(id, COLUMNS)) {
    count += rows.length;
    yield rows.map((row) => `{"table":"${table}","row":${row}}\n`).join('');
  }
  yield `${JSON.stringify({ rows: count })}\n`;
}
