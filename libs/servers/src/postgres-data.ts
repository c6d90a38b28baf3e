import { mkdtempSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { run } from './commands.js';
import { flushToDisk, namesIn, readText, writePrivate } from './files.js';
import type { PostgresUser } from './postgres-user.js';
import { identify } from './processes.js';
import { type Installation, type Launch, USER } from './server.js';

export const DATA = 'data';
const DRAFT_PREFIX = 'initdb-';

export function majorVersionOfData(folder: string): number | undefined {
  const version = readText(join(folder, DATA, 'PG_VERSION'));
  return version ? Number.parseInt(version, 10) : undefined;
}

/** Built under another name, so that a data folder is either whole or absent. */
export async function createData({ folder, password }: Launch, { bin, env }: Installation, user: PostgresUser) {
  await removeDrafts(folder);
  const draft = basename(mkdtempSync(join(folder, DRAFT_PREFIX)));
  const passwordFile = `${draft}.password`;
  try {
    writePrivate(join(folder, passwordFile), password);
    user.give(passwordFile);
    user.give(draft);
    await run({
      ...user.spawnOptions,
      file: join(bin, 'initdb'),
      args: [
        `--pgdata=${user.pathTo(draft)}`,
        `--pwfile=${user.pathTo(passwordFile)}`,
        `--username=${USER}`,
        '--auth=scram-sha-256',
        '--encoding=UTF8',
        '--no-locale',
      ],
      env: { ...env, TZ: 'UTC' },
    });
    renameSync(join(folder, draft), join(folder, DATA));
    await flushToDisk(folder);
  } finally {
    await removeDrafts(folder);
  }
}

async function removeDrafts(folder: string): Promise<void> {
  const drafts = namesIn(folder).filter((name) => name.startsWith(DRAFT_PREFIX));
  // The initdb of a killed owner may still be writing. What it leaves does no harm.
  await Promise.allSettled(drafts.map((name) => rm(join(folder, name), { recursive: true, force: true })));
}

/** Postgres would take a zombie, or a later process with the same pid, for a server that still runs. */
export function removeStaleLock({ folder, formerPid }: Launch): void {
  const lock = join(folder, DATA, 'postmaster.pid');
  const pid = Number.parseInt(readText(lock) ?? '', 10);
  // A negative pid marks a server in single-user mode.
  if (!pid || pid === formerPid || !identify(Math.abs(pid))) rmSync(lock, { force: true });
}
