import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { settingOf } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { runningServers, type ServerName, type ServerUrls } from '@gatehouse/servers';
import { rememberUrlSecrets } from '@gatehouse/telemetry';

export const SERVERS: Record<ServerName, { label: string; variable: string; example: string }> = {
  nats: { label: 'NATS', variable: 'GATEHOUSE_NATS_URL', example: 'nats://user:password@host:4222' },
  redis: { label: 'Redis', variable: 'GATEHOUSE_REDIS_URL', example: 'redis://:password@host:6379' },
  database: {
    label: 'Postgres',
    variable: 'GATEHOUSE_DATABASE_URL',
    example: 'postgres://user:password@host:5432/name',
  },
};
const NAMES = Object.keys(SERVERS) as ServerName[];

export const dataDirOf = (folder: string): string => join(folder, '.gatehouse');

/** The same by whatever link the folder was reached, since processes compare it. */
export const logDirOf = (folder: string): string =>
  join(dataDirOf(existsSync(folder) ? realpathSync(folder) : folder), 'logs');

export function givenUrls(): Partial<ServerUrls> {
  const urls: Partial<ServerUrls> = {};
  for (const name of NAMES) {
    const { variable, example } = SERVERS[name];
    const url = settingOf(variable);
    if (!url) continue;
    const parsed = /^\w+:\/\//.test(url) ? URL.parse(url.split(/,(?=\s*\w+:\/\/)/)[0] ?? '') : null;
    if (!parsed) throw new SetupError(`${variable} is not a URL. Write it as ${example}.`);
    rememberUrlSecrets(url);
    urls[name] = url;
  }
  return urls;
}

/** The URLs that are set, and for the rest those of a `gatehouse up` that runs in this folder. */
export async function knownUrls(folder: string): Promise<Partial<ServerUrls>> {
  return { ...(await runningServers(dataDirOf(folder))), ...givenUrls() };
}

export function allOf(urls: Partial<ServerUrls>, advice: string): ServerUrls {
  const unset = NAMES.filter((name) => !urls[name]).map((name) => SERVERS[name].variable);
  if (unset.length > 0) throw new SetupError(`${advice} Not set: ${unset.join(', ')}.`);
  return urls as ServerUrls;
}
