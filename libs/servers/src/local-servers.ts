import { join, resolve } from 'node:path';
import { type Log, messageOf, SetupError } from '@gatehouse/core';
import { makeFolder, writePrivate } from './files.js';
import { fetchMissing } from './installations.js';
import { nats } from './nats.js';
import { takeOwnership } from './owner.js';
import { postgres } from './postgres.js';
import { redis } from './redis.js';
import type { ServerName, ServerUrls } from './server.js';
import { Supervisor } from './supervisor.js';

export const SERVERS = [postgres, nats, redis];

export interface LocalServers {
  urls: ServerUrls;
  /** Leaves out servers that were given, and any that is being restarted. */
  pids(): Partial<Record<ServerName, number>>;
  stop(): Promise<void>;
}

export function fetchServers(log: Log): Promise<void> {
  return fetchMissing(SERVERS, log);
}

/** Starts or adopts each server whose URL is not given, and keeps it running until stop(). */
export async function startServers(options: {
  dataDir: string;
  given?: Partial<ServerUrls>;
  log: Log;
}): Promise<LocalServers> {
  const { given = {}, log } = options;
  const needed = SERVERS.filter(({ name }) => !given[name]);
  // With no data to guard, replicas may share a folder, and it may be read-only.
  if (needed.length === 0) return { urls: given as ServerUrls, pids: () => ({}), stop: async () => undefined };

  const dataDir = makeDataDir(resolve(options.dataDir));
  const ownership = takeOwnership(dataDir);
  const supervisors: Supervisor[] = [];
  let stopped: Promise<void> | undefined;
  const stop = () => (stopped ??= finishAll(supervisors.map((each) => each.stop())).finally(() => ownership.release()));

  const started: Partial<ServerUrls> = {};
  try {
    await fetchMissing(needed, log);
    supervisors.push(...needed.map((server) => new Supervisor(server, dataDir, log)));
    await finishAll(supervisors.map(async (each) => (started[each.server.name] = await each.start())));
    ownership.publish(started);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    urls: { ...given, ...started } as ServerUrls,
    pids: () => Object.fromEntries(supervisors.flatMap(({ server, pid }) => (pid ? [[server.name, pid]] : []))),
    stop,
  };
}

function makeDataDir(dataDir: string): string {
  try {
    writePrivate(join(makeFolder(dataDir), '.gitignore'), '*\n');
    return dataDir;
  } catch (error) {
    throw new SetupError(
      `Cannot keep data in ${dataDir} (${messageOf(error)}). Run Gatehouse as a user who may write there.`,
    );
  }
}

/** Unlike Promise.all, reports a failure only once nothing is under way. */
async function finishAll(tasks: Promise<unknown>[]): Promise<void> {
  await Promise.allSettled(tasks);
  await Promise.all(tasks);
}
