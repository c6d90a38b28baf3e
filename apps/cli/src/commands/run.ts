import { CHANNEL_TYPES } from '@gatehouse/channels';
import { loadBot } from '@gatehouse/config';
import { SetupError } from '@gatehouse/core';
import { Logger } from '@gatehouse/telemetry';
import { startApplication } from '../hosting/application.js';
import { connectBackends, requireSchema } from '../hosting/backends.js';
import type { Address } from '../hosting/port.js';
import { allOf, givenUrls } from '../hosting/server-urls.js';
import type { ServiceName } from '../hosting/service-names.js';
import { whenToldToStop } from '../hosting/stop-signal.js';

export async function run(
  service: ServiceName,
  folder: string,
  { types, ...address }: Address & { types?: string[] },
): Promise<void> {
  if (types && service !== 'connector') throw new SetupError('--types is only for the connector.');
  const unknown = types?.find((type) => !CHANNEL_TYPES.includes(type));
  if (unknown !== undefined) throw new SetupError(`--types: "${unknown}" is not one of ${CHANNEL_TYPES.join(', ')}.`);

  const bot = await loadBot(folder);
  const log = new Logger({ format: 'json' });
  const stop = whenToldToStop(log);
  const urls = allOf(
    givenUrls(),
    '"gatehouse run" starts no servers, and needs the URL of each. "gatehouse up" starts its own.',
  );
  await using backends = await connectBackends(urls, log);
  await requireSchema(backends);
  await using application = await startApplication({
    bot,
    backends,
    log,
    services: [service],
    address,
    connectorTypes: types,
  });
  log.info({ service, url: await application.nest.getUrl() }, 'Ready');
  await stop;
  log.info({ service }, 'Stopping, once the work in hand is done');
}
