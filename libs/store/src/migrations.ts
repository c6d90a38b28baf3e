import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { codeOf } from '@gatehouse/core';
import type { Database } from './database.js';

const FOLDER = fileURLToPath(new URL('../migrations', import.meta.url));
const TABLE = 'gatehouse_migrations';
const NO_SUCH_TABLE = '42P01';

/** A database that a later release has migrated has none pending, so this release runs on during an upgrade. */
export async function pendingMigrations(database: Database): Promise<string[]> {
  const applied = await database
    .query<{ name: string }>({ name: 'applied-migrations', text: `SELECT name FROM ${TABLE}` })
    .catch((error: unknown) => {
      if (codeOf(error) === NO_SUCH_TABLE) return [];
      throw error;
    });
  return readdirSync(FOLDER)
    .map((file) => file.replace(/\.sql$/, ''))
    .filter((name) => !applied.some((row) => row.name === name))
    .sort();
}

/** Safe to run from several processes at once. Gives the names of what it applied. */
export async function migrate(database: Database): Promise<string[]> {
  if ((await pendingMigrations(database)).length === 0) return [];
  const { runner } = await import('node-pg-migrate');
  const applied = await runner({
    databaseUrl: database.url,
    dir: FOLDER,
    migrationsTable: TABLE,
    direction: 'up',
    advisoryLockMode: 'wait',
    singleTransaction: true,
    log: () => undefined,
  });
  return applied.map(({ name }) => name);
}
