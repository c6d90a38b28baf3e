import { join } from 'node:path';
import { type ServerName, type ServerUrls, startServers } from '@gatehouse/servers';
import { Logger } from '@gatehouse/telemetry';
import { until } from '@gatehouse/testing';
import { botFolder } from './bot-folder.js';
import { atEnd } from './clean-up.js';

export const silentLog = new Logger({ format: 'json', level: 'silent' });

export interface TestServers {
  urls: ServerUrls;
  /** Resolves once the server has been killed and started again. */
  crash(server: ServerName): Promise<void>;
  stop(): Promise<void>;
}

async function startProcesses(folder: string, given?: Partial<ServerUrls>): Promise<TestServers> {
  const servers = await startServers({ dataDir: join(folder, '.servers'), given, log: silentLog });
  return {
    ...servers,
    async crash(server) {
      const pid = await until(() => servers.pids()[server]);
      process.kill(pid, 'SIGKILL');
      await until(() => (servers.pids()[server] ?? pid) !== pid);
    },
  };
}

export async function serversIn(folder: string, given?: Partial<ServerUrls>): Promise<TestServers> {
  const servers =
    process.env.GATEHOUSE_TEST_SERVERS === 'containers'
      ? await (await import('./containers.js')).startContainers(given)
      : await startProcesses(folder, given);
  atEnd(() => servers.stop());
  return servers;
}

/** For a library that needs only one. Gives its URL. */
export async function startServer(name: ServerName): Promise<string> {
  const others = { nats: 'unused', redis: 'unused', database: 'unused', [name]: undefined };
  return (await serversIn(botFolder(), others)).urls[name];
}
