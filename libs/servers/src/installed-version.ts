import { join } from 'node:path';
import { versionOf } from './commands.js';
import { installationsOf } from './installations.js';
import { SERVERS } from './local-servers.js';
import type { ServerName } from './server.js';

/** Of the program that `startServers` would run, such as "2.10". Where there is none, a `SetupError` says how to get it. */
export async function installedVersion(name: ServerName): Promise<string> {
  const [server] = SERVERS.filter((each) => each.name === name) as [(typeof SERVERS)[number]];
  const [{ bin, env }] = installationsOf(server);
  const { major, minor } = await versionOf({ file: join(bin, server.programs[0] as string), env });
  return `${major}.${minor}`;
}
