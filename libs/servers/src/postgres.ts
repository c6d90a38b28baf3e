import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, SetupError } from '@gatehouse/core';
import { versionOf } from './commands.js';
import { namesIn } from './files.js';
import { createData, DATA, majorVersionOfData, removeStaleLock } from './postgres-data.js';
import { type PostgresUser, postgresUser, rootError } from './postgres-user.js';
import { HOST, type Installation, type Launch, type Server, USER } from './server.js';

const SETTINGS = {
  listen_addresses: HOST,
  unix_socket_directories: '',
  max_connections: '100',
  shared_buffers: '64MB',
  max_wal_size: '256MB',
  jit: 'off',
  fsync: 'on',
  synchronous_commit: 'on',
  log_checkpoints: 'off',
};

/** Debian, Red Hat, and Homebrew on Apple silicon, Intel and Linux: a folder, and how its versions are named. */
const VERSIONED_FOLDERS = {
  'usr/lib/postgresql': '',
  usr: 'pgsql-',
  'opt/homebrew/opt': 'postgresql',
  'usr/local/opt': 'postgresql',
  'home/linuxbrew/.linuxbrew/opt': 'postgresql',
};

export const postgres: Server = {
  name: 'database',
  title: 'Postgres',
  programs: ['postgres', 'initdb'],
  usualFolders: (root) =>
    Object.entries(VERSIONED_FOLDERS).flatMap(([parent, prefix]) =>
      namesIn(join(root, parent))
        .filter((name) => name.startsWith(prefix))
        .sort()
        .reverse()
        .map((name) => join(root, parent, name, 'bin')),
    ),
  debianPackages: async (dependenciesOf) =>
    (await dependenciesOf('postgresql')).filter((name) => /^postgresql-\d+$/.test(name)),
  brewFormula: 'postgresql@17',
  readyLine: 'database system is ready to accept connections',
  url: (port, password) => `postgres://${USER}:${password}@${HOST}:${port}/postgres`,

  async prepare(launch) {
    const user = postgresUser(launch.folder);
    const dataVersion = majorVersionOfData(launch.folder);
    const installation = await chooseInstallation(launch, user, dataVersion);
    if (!dataVersion) await createData(launch, installation, user);
    // A restored backup often has another owner or mode, and Postgres accepts neither.
    user.give(DATA);
    chmodSync(join(launch.folder, DATA), 0o700);
    removeStaleLock(launch);
    const settings = Object.entries(SETTINGS).flatMap(([key, value]) => ['-c', `${key}=${value}`]);
    return {
      ...programOf(installation, user),
      args: ['-D', user.pathTo(DATA), '-p', String(launch.port), ...settings],
    };
  },
};

function programOf({ bin, env }: Installation, user: PostgresUser) {
  return { ...user.spawnOptions, file: join(bin, 'postgres'), env };
}

async function chooseInstallation(launch: Launch, user: PostgresUser, dataVersion?: number): Promise<Installation> {
  const otherVersions = new Set<number>();
  for (const installation of launch.installations) {
    try {
      const { major } = await versionOf(programOf(installation, user));
      if (!dataVersion || major === dataVersion) return installation;
      otherVersions.add(major);
    } catch (error) {
      const isOutOfReach = user.spawnOptions.user && codeOf(error) === 'EACCES';
      if (!isOutOfReach) throw error;
    }
  }
  if (otherVersions.size === 0) {
    throw rootError(
      `that user may not enter ${launch.installations[0].bin}. ` +
        'Keep Postgres, and GATEHOUSE_CACHE_DIR if you set it, in a folder that every user may enter.',
    );
  }
  throw new SetupError(
    `The data in ${join(launch.folder, DATA)} was made by Postgres ${dataVersion}, but this machine has Postgres ` +
      `${[...otherVersions].join(' and ')}. Install Postgres ${dataVersion} and put it on PATH, ` +
      'or convert the data with pg_upgrade.',
  );
}
