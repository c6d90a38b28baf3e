import { existsSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheFolder, unpackedRoot } from './cache.js';
import { run } from './commands.js';
import { makeFolder, moveIntoPlace, namesIn } from './files.js';
import type { Packaged } from './server.js';

const DRAFT_PREFIX = '.gatehouse-fetch-';
const ABANDONED_AFTER_MS = 6 * 60 * 60 * 1000;

/** Unpacks Debian's packages into the cache. Needs no root, and installs nothing on the system. */
export async function unpackFromApt(servers: Packaged[]): Promise<void> {
  const cache = cacheFolder();
  if (!existsSync(cache)) makeFolder(cache, 0o755);
  await removeAbandonedDrafts(cache);
  const draft = mkdtempSync(join(cache, DRAFT_PREFIX));
  try {
    const apt = privateApt(draft);
    await apt('apt-get', 'update');
    for (const server of servers) await unpack(server, apt, draft);
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

type Apt = (program: 'apt-get' | 'apt-cache', ...args: string[]) => Promise<string>;

function privateApt(draft: string): Apt {
  makeFolder(join(draft, 'lists/partial'));
  const config = join(draft, 'apt.conf');
  // The system's hooks tidy and index the system's own apt folders.
  const hooks = ['Pre-Invoke', 'Post-Invoke', 'Post-Invoke-Success'];
  writeFileSync(config, hooks.map((hook) => `#clear APT::Update::${hook};\n`).join(''));
  const settings = [
    `Dir::State::Lists=${join(draft, 'lists')}`,
    `Dir::Cache=${draft}`,
    `Dir::Cache::pkgcache=${join(draft, 'pkgcache.bin')}`,
    'Debug::NoLocking=1',
    'Acquire::Languages=none',
  ];
  const options = ['-c', config, ...settings.flatMap((setting) => ['-o', setting])];
  return (program, ...args) => runTool(program, [...options, ...args]);
}

async function unpack(server: Packaged, apt: Apt, draft: string): Promise<void> {
  const packages = await server.debianPackages(async (name) => {
    const listing = await apt('apt-cache', 'depends', name);
    return listing.match(/(?<=Depends: )\S+/g) ?? [];
  });
  const archives = join(draft, `${server.title}-archives`);
  makeFolder(join(archives, 'partial'));
  const flags = ['--yes', '--download-only', '--reinstall', '--no-install-recommends'];
  await apt('apt-get', '-o', `Dir::Cache::Archives=${archives}`, 'install', ...flags, ...packages);

  const files = namesIn(archives).filter((name) => name.endsWith('.deb'));
  if (files.length === 0) throw new Error(`apt has no package for ${server.title}.`);
  const root = makeFolder(join(draft, server.title), 0o755);
  for (const file of files) await runTool('dpkg', ['-x', join(archives, file), root]);
  moveIntoPlace(root, unpackedRoot(server));
}

/** With our whole environment, which is where proxies are named. */
function runTool(file: string, args: string[]): Promise<string> {
  return run({ file, args, env: { ...process.env, LC_ALL: 'C' } });
}

async function removeAbandonedDrafts(cache: string): Promise<void> {
  for (const name of namesIn(cache).filter((entry) => entry.startsWith(DRAFT_PREFIX))) {
    const draft = join(cache, name);
    const changedAt = statSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) await rm(draft, { recursive: true, force: true });
  }
}
