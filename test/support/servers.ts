import { join } from 'node:path';
import { type LocalServers, type ServerName, type ServerUrls, startServers } from '@gatehouse/servers';
import { Logger } from '@gatehouse/telemetry';
import { botFolder } from './bot-folder.js';
import { atEnd } from './clean-up.js';

export const silentLog = new Logger({ format: 'json', level: 'silent' });

export async function serversIn(folder: string, given?: Partial<ServerUrls>): Promise<LocalServers> {
  const servers = await startServers({ dataDir: join(folder, '.servers'), given, log: silentLog });
  atEnd(() => servers.stop());
  return servers;
}

/** For a library that needs only one. Gives its URL. */
export async function startServer(name: ServerName): Promise<string> {
  const others = { nats: 'unused', redis: 'unused', database: 'unused', [name]: undefined };
  return (await serversIn(botFolder(), others)).urls[name];
}
