import { accessSync, constants, existsSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { type Log, messageOf, SetupError } from '@gatehouse/core';
import { unpackFromApt } from './apt.js';
import { cacheFolder, unpackedRoot } from './cache.js';
import { namesIn } from './files.js';
import { type Installation, type Launch, type Packaged, type Server, urlVariableOf } from './server.js';

/** All that a server is told of its surroundings: the bot's secrets stay with us. */
const MINIMAL_ENV = { PATH: '/usr/bin:/bin', LC_ALL: 'C' };

export async function fetchMissing(servers: Server[], log: Log): Promise<void> {
  const missing = servers.filter((server) => findInstallations(server).length === 0);
  if (missing.length === 0) return;
  if (!foldersOnPath().some((folder) => hasPrograms(folder, ['apt-get']))) throw notInstalled(missing);
  log.info({ folder: cacheFolder() }, `Fetching ${titlesOf(missing)}. This happens once.`);
  try {
    await unpackFromApt(missing);
  } catch (error) {
    throw notInstalled(
      missing.filter((server) => findInstallations(server).length === 0),
      `\nFetching into ${cacheFolder()} (set by GATEHOUSE_CACHE_DIR) did not work. ${messageOf(error)}`,
    );
  }
}

export function installationsOf(server: Server): Launch['installations'] {
  const [best, ...others] = findInstallations(server);
  if (!best) throw notInstalled([server]);
  return [best, ...others];
}

/** Where Debian's build of a program is unpacked, and the environment that it runs in. It is fetched once. */
export async function unpacked(program: Packaged): Promise<{ root: string; env: ReturnType<typeof envIn> }> {
  const root = unpackedRoot(program);
  if (!existsSync(root)) await unpackFromApt([program]);
  return { root, env: envIn(root) };
}

function envIn(root: string) {
  return { ...MINIMAL_ENV, LD_LIBRARY_PATH: libraryFolders(root).join(delimiter) };
}

function findInstallations(server: Server): Installation[] {
  const root = unpackedRoot(server);
  const unpackedEnv = envIn(root);
  return [
    ...[...foldersOnPath(), ...server.usualFolders('/')].map((bin) => ({ bin, env: MINIMAL_ENV })),
    ...[join(root, 'usr/bin'), ...server.usualFolders(root)].map((bin) => ({ bin, env: unpackedEnv })),
  ].filter(({ bin }) => hasPrograms(bin, server.programs));
}

function libraryFolders(root: string): string[] {
  return [join(root, 'usr/lib'), join(root, 'lib')].flatMap((parent) => {
    const architectures = namesIn(parent).filter((name) => name.includes('-linux-'));
    return [parent, ...architectures.map((name) => join(parent, name))];
  });
}

function foldersOnPath(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter(isAbsolute);
}

function hasPrograms(folder: string, programs: string[]): boolean {
  try {
    for (const program of programs) accessSync(join(folder, program), constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function notInstalled(servers: Server[], detail = ''): SetupError {
  const install =
    process.platform === 'darwin'
      ? `Run "brew install ${servers.map((server) => server.brewFormula).join(' ')}"`
      : `Install ${servers.flatMap((server) => server.programs).join(', ')} on PATH, ` +
        "from your system's packages or the makers' releases";
  const variables = servers.map((server) => urlVariableOf(server.name)).join(', ');
  return new SetupError(
    `Could not find ${titlesOf(servers)}. ${install}, or set ${variables} to use a server that runs elsewhere.${detail}`,
  );
}

function titlesOf(servers: Server[]): string {
  return servers.map((server) => server.title).join(', ');
}
