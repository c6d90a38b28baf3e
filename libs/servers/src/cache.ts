import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readText } from './files.js';
import { isRoot } from './postgres-user.js';
import type { Packaged } from './server.js';

export function cacheFolder(): string {
  const { GATEHOUSE_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  if (GATEHOUSE_CACHE_DIR) return resolve(GATEHOUSE_CACHE_DIR);
  // Postgres's user may not enter root's home.
  if (isRoot()) return '/var/cache/gatehouse';
  return resolve(XDG_CACHE_HOME || join(homedir(), '.cache'), 'gatehouse');
}

/** Where a server's packages are unpacked. They use the system's libraries, so each release has its own. */
export function unpackedRoot(server: Packaged): string {
  const release = readText('/etc/os-release') ?? '';
  const system = ['ID', 'VERSION_ID'].map((key) => new RegExp(`^${key}="?([\\w.]+)`, 'm').exec(release)?.[1]);
  return join(cacheFolder(), [server.title.toLowerCase(), ...system, process.arch].filter(Boolean).join('-'));
}
