import type { Bot } from '@gatehouse/config';
import { startServers } from '@gatehouse/servers';
import type { Logger } from '@gatehouse/telemetry';
import type { Application } from './application.js';
import type { Address } from './port.js';
import { dataDirOf, givenUrls } from './server-urls.js';
import type { ServiceName } from './service-names.js';

/** The servers that have no URL set, the schema, and the services. Disposing of `stack` stops them in reverse. */
export async function startWholeStack(
  stack: AsyncDisposableStack,
  options: { bot: Bot; log: Logger; services: readonly ServiceName[]; address?: Address },
): Promise<Application> {
  const { bot, log } = options;
  // The servers start while the services' code loads.
  const [servers, { startApplication }, { connectBackends }, { migrate }, { ensureSealingKey }] = await Promise.all([
    startServers({ dataDir: dataDirOf(bot.folder), given: givenUrls(), log }),
    import('./application.js'),
    import('./backends.js'),
    import('@gatehouse/store'),
    import('@gatehouse/workspaces'),
  ]);
  stack.defer(() => servers.stop());
  ensureSealingKey(dataDirOf(bot.folder));
  const backends = stack.use(await connectBackends(servers.urls, log));
  await migrate(backends.store.database);
  return stack.use(await startApplication({ ...options, backends }));
}
