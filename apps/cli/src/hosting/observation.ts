import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Bot } from '@gatehouse/config';
import type { Connections } from '@gatehouse/connections';
import { messageOf, SetupError, TERMINAL } from '@gatehouse/core';
import {
  type Labeller,
  type Logger,
  type Metrics,
  type Observer,
  RUN_TIME,
  startObserving,
} from '@gatehouse/telemetry';
import type { FastifyInstance } from 'fastify';
import type { Backends } from './backends.js';
import { Gauges } from './gauges.js';
import { type Address, portFault } from './port.js';

interface Observed {
  bot: Bot;
  backends: Backends;
  log: Logger;
  address?: Address;
  connections: Connections;
  service: string;
  http: FastifyInstance;
}

function labellerOf({ bot, connections }: Observed): Labeller {
  return (name) => {
    const config = connections.get(name)?.config;
    if (config) return { connection: config.file ? name : RUN_TIME, type: config.type };
    const type = name === TERMINAL ? 'terminal' : bot.exposures.get(name)?.exposes;
    return type ? { connection: name, type } : { connection: RUN_TIME, type: 'other' };
  };
}

function observeRequests(http: FastifyInstance, { metrics, tracing }: Observer): void {
  if (tracing) http.addHook('preHandler', ({ headers }, _reply, done) => tracing.continuing(headers, done));
  if (!metrics) return;
  http.addHook('onRequest', ({ routeOptions }, { raw }, done) => {
    metrics.requestsInFlight.inc();
    raw.once('close', () => {
      metrics.requestsInFlight.dec();
      // The route's pattern, never the path that was asked for.
      metrics.requests.inc({ route: routeOptions.url ?? 'none', status: raw.headersSent ? raw.statusCode : 499 });
    });
    done();
  });
}

async function serveMetrics({ registry }: Metrics, gauges: Gauges, address: Address, log: Logger): Promise<Server> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    gauges
      .refresh()
      .then(() => registry.metrics())
      .then((text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text))
      .catch((error: unknown) => {
        log.warnSparingly({ error: messageOf(error) }, 'The metrics could not be read');
        response.writeHead(500).end();
      });
  });
  await once(server.listen(address), 'listening').catch((error: unknown) => {
    throw portFault(error, address, '--metrics-port');
  });
  log.info({ host: address.host, metricsPort: (server.address() as AddressInfo).port }, 'Serving /metrics');
  return server;
}

/** Starts whichever of tracing and metrics is asked for, ahead of the services. Gives the function that stops it. */
export async function startObservation(observed: Observed): Promise<() => Promise<void>> {
  const { bot, backends, log, address, connections, service, http } = observed;
  const port = address?.metricsPort;
  if (port && port === address.port) throw new SetupError('--metrics-port must differ from --port.');
  const labelsOf = labellerOf(observed);
  const serviceName = service === 'all' ? 'gatehouse' : `gatehouse-${service}`;
  const observer = await startObserving({ serviceName, wantsMetrics: port !== undefined, labelsOf, log });
  if (observer) observeRequests(http, observer);

  const metrics = observer?.metrics;
  let server: Server | undefined;
  if (metrics && address && port !== undefined) {
    connections.watch(() => {
      for (const name of [...bot.connections.keys(), ...bot.exposures.keys()]) metrics.expectConnection(labelsOf(name));
    });
    const gauges = new Gauges(metrics, labelsOf, backends, connections);
    server = await serveMetrics(metrics, gauges, { host: address.host, port }, log);
  }
  return async () => {
    server?.close().closeAllConnections();
    await observer?.tracing?.close();
  };
}
