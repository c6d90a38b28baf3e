import { StringDecoder } from 'node:string_decoder';
import { runTimeConnection } from '@gatehouse/config';
import {
  BadInput,
  fullNameOf,
  isObject,
  type JsonObject,
  localNameOf,
  parseJson,
  threadIdOf,
  workspaceOf,
} from '@gatehouse/core';
import type { ArchivedRow, ArchivedTable } from '@gatehouse/store';
import { z } from 'zod';
import { newConnectionName } from '../connections/draft.js';
import { Invalid, valid } from '../refusals.js';
import { FORMAT, header, ROWS, TABLES, trailer } from './format.js';

const rowLine = z.strictObject({ table: z.enum(TABLES), row: z.unknown() });
const SCHEMAS = new Map(TABLES.map((table) => [table, z.strictObject(ROWS[table])]));

// Node's readline also breaks at U+2028, which JSON leaves as it is inside a text.
async function* linesIn(bytes: AsyncIterable<string | Uint8Array>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let open = '';
  for await (const chunk of bytes) {
    const lines = decoder.write(chunk).split('\n');
    lines[0] = open + lines[0];
    open = lines.pop() ?? '';
    yield* lines;
  }
  yield open + decoder.end();
}

/** Reads an export a line at a time. Whoever made the file may have changed it, so no row is taken on trust. */
export class ArchiveReader {
  private readonly lines: AsyncIterator<string>;
  private number = 0;

  constructor(bytes: AsyncIterable<string | Uint8Array>) {
    this.lines = linesIn(bytes);
  }

  async header(): Promise<z.output<typeof header>> {
    const first = parseJson((await this.next()) ?? '');
    if (!isObject(first) || first.format !== FORMAT.format) throw new BadInput('This is not an export of a workspace.');
    return this.checked(header, first);
  }

  /** Ends only if the file is whole. */
  async *rows(workspace: string): AsyncGenerator<ArchivedRow> {
    for (let count = 0; ; count++) {
      const line = await this.next();
      if (line === undefined) throw new BadInput('The file is cut short.');
      const json = parseJson(line);
      if (json === undefined) throw this.fault('This is not JSON.');
      if (isObject(json) && 'rows' in json) {
        if (this.checked(trailer, json).rows !== count || (await this.next()) !== undefined)
          throw this.fault('Lines have been added or removed.');
        return;
      }
      const { table, row: given } = this.checked(rowLine, json);
      const row = this.checked(SCHEMAS.get(table) as z.ZodType<JsonObject>, given);
      if (!(await belongsTo(workspace, table, row))) throw this.fault(`This is no valid row of "${workspace}".`);
      yield { table, row };
    }
  }

  private async next(): Promise<string | undefined> {
    for (;;) {
      const { done, value } = await this.lines.next();
      this.number++;
      if (done || value.trim()) return done ? undefined : value;
    }
  }

  private checked<T>(schema: z.ZodType<T>, value: unknown): T {
    try {
      return valid(schema, value);
    } catch (error) {
      throw error instanceof Invalid ? this.fault(error.message) : error;
    }
  }

  private fault(problem: string): BadInput {
    return new BadInput(`Line ${this.number}: ${problem}`);
  }
}

async function belongsTo(workspace: string, table: ArchivedTable, row: JsonObject): Promise<boolean> {
  if (table === 'connections') {
    const stored = row as Parameters<typeof runTimeConnection>[0];
    const { data: name } = newConnectionName.safeParse(localNameOf(stored.name));
    const loads = await runTimeConnection(stored, { fault: new Error('unset') }).catch(() => undefined);
    return loads !== undefined && name !== undefined && stored.name === fullNameOf(workspace, name);
  }
  const { connection, key, id } = row as Record<string, string | undefined>;
  if (connection === undefined) return true;
  return workspaceOf(connection) === workspace && (table !== 'threads' || id === threadIdOf(connection, key ?? ''));
}
