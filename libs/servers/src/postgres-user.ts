import { chmodSync, existsSync, lchownSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '@gatehouse/core';
import { type Command, urlVariableOf } from './server.js';

export const NOBODY = { uid: 65534, gid: 65534 };

/** Who runs Postgres's programs, and how they reach their folder. */
export interface PostgresUser {
  spawnOptions: Pick<Command, 'user' | 'openFolder'>;
  pathTo(name: string): string;
  give(name: string): void;
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/**
 * Postgres refuses root, and any other user may be shut out of the folders above ours. So it is handed its folder
 * already open, and reaches it through /proc.
 */
export function postgresUser(folder: string): PostgresUser {
  if (!isRoot()) return { spawnOptions: {}, pathTo: (name) => join(folder, name), give: () => undefined };
  if (!existsSync('/proc/self/fd')) throw rootError('this system has no /proc to reach its data through.');
  chmodSync(folder, 0o711);
  return {
    spawnOptions: { user: NOBODY, openFolder: folder },
    pathTo: (name) => `/proc/self/fd/3/${name}`,
    give: (name) => giveToNobody(join(folder, name)),
  };
}

export function rootError(cause: string): SetupError {
  return new SetupError(
    `Postgres refuses to run as root, so it runs as user ${NOBODY.uid}, but ${cause} ` +
      `You can also run Gatehouse as an ordinary user, or set ${urlVariableOf('database')} to a server of your own.`,
  );
}

function giveToNobody(path: string): void {
  const stat = statSync(path);
  if (stat.uid === NOBODY.uid) return;
  const contents = stat.isDirectory() ? readdirSync(path, { recursive: true, withFileTypes: true }) : [];
  for (const entry of contents) lchownSync(join(entry.parentPath, entry.name), NOBODY.uid, NOBODY.gid);
  // Last, so that an interrupted change is done again.
  lchownSync(path, NOBODY.uid, NOBODY.gid);
}
