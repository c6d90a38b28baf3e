import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { type Fault, FaultyBot, loadEnvFile } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { startServers } from '@gatehouse/servers';
import { migrate as applyMigrations, pendingMigrations } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { connectDatabase } from '../hosting/backends.js';
import { dataDirOf, givenUrls, knownUrls } from '../hosting/server-urls.js';

async function databaseUrl(folder: string, stack: AsyncDisposableStack, log: Logger): Promise<string> {
  const { database } = await knownUrls(folder);
  if (database) return database;
  if (!existsSync(join(folder, 'agent.json')))
    throw new SetupError("Set GATEHOUSE_DATABASE_URL, or name a bot's folder.");
  const servers = await startServers({ dataDir: dataDirOf(folder), given: givenUrls(), log });
  stack.defer(() => servers.stop());
  return servers.urls.database;
}

export async function migrate(path: string, { check, json }: { check?: boolean; json?: boolean }): Promise<void> {
  const folder = resolve(path);
  const faults: Fault[] = [];
  loadEnvFile(folder, faults);
  if (faults.length > 0) throw new FaultyBot(faults);
  const log = new Logger({ format: 'text', level: 'error' });
  await using stack = new AsyncDisposableStack();
  const database = await connectDatabase(await databaseUrl(folder, stack, log), log);
  stack.defer(() => database.close());

  const applied = check ? [] : await applyMigrations(database);
  const pending = await pendingMigrations(database);
  if (json) console.log(JSON.stringify({ applied, pending }));
  else if (pending.length > 0) console.log(`Pending: ${pending.join(', ')}. Run "gatehouse migrate".`);
  else console.log(`${applied.map((name) => `Applied ${name}.\n`).join('')}The schema is up to date.`);
  if (pending.length > 0) process.exitCode = 1;
}
