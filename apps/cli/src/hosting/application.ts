import 'reflect-metadata';
import { ApiModule } from '@gatehouse/api';
import { Desk } from '@gatehouse/approvals';
import { Bus, shareLogs } from '@gatehouse/bus';
import { Bot } from '@gatehouse/config';
import { Connections } from '@gatehouse/connections';
import { ConnectorModule } from '@gatehouse/connector';
import { Coordination } from '@gatehouse/coordination';
import { EgressModule } from '@gatehouse/egress';
import { Files } from '@gatehouse/files';
import { OrchestratorModule } from '@gatehouse/orchestrator';
import { createHttpAdapter, ErrorFilter } from '@gatehouse/routes';
import { RunnerModule } from '@gatehouse/runner';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { WebhooksModule } from '@gatehouse/webhooks';
import { Workspaces } from '@gatehouse/workspaces';
import { type DynamicModule, type INestApplication, Module, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { type Backends, openWorkspaces } from './backends.js';
import { HealthController, Readiness } from './health.controller.js';
import { startObservation } from './observation.js';
import { type Address, portFault } from './port.js';
import type { ServiceName } from './service-names.js';

export interface ApplicationOptions {
  bot: Bot;
  backends: Backends;
  log: Logger;
  services: readonly ServiceName[];
  /** Absent to serve no HTTP. */
  address?: Address;
  connectorTypes?: string[];
}

export interface Application extends AsyncDisposable {
  nest: INestApplication;
}

@Module({})
class RootModule {}

function rootModule(
  { bot, backends, log, services, connectorTypes }: ApplicationOptions,
  readiness: Readiness,
  workspaces: Workspaces,
): DynamicModule {
  const modules: Record<ServiceName, Type | DynamicModule> = {
    webhooks: WebhooksModule,
    connector: ConnectorModule.taking(connectorTypes),
    orchestrator: OrchestratorModule,
    runner: RunnerModule,
    egress: EgressModule,
    api: ApiModule.serving(bot),
  };
  const shared = [
    { provide: Bot, useValue: bot },
    { provide: Logger, useValue: log },
    { provide: Bus, useValue: backends.bus },
    { provide: Coordination, useValue: backends.coordination },
    { provide: Store, useValue: backends.store },
    { provide: Connections, useValue: workspaces.connections },
    { provide: Workspaces, useValue: workspaces },
    { provide: Files, useValue: new Files(backends.bus, bot.agent) },
    { provide: Desk, useValue: workspaces.folder.desk },
    { provide: Readiness, useValue: readiness },
  ];
  return {
    module: RootModule,
    global: true,
    imports: services.map((service) => modules[service]),
    controllers: [HealthController],
    providers: shared,
    exports: shared.map(({ provide }) => provide),
  };
}

/** Starts some or all of the services in this process. Disposing of the result drains them. */
export async function startApplication(options: ApplicationOptions): Promise<Application> {
  const { backends, log, services, address } = options;
  const workspaces = await openWorkspaces(options.bot, backends, log);
  const following = new AbortController();
  workspaces.follow(following.signal);
  const service = services.length > 1 ? 'all' : services.join();
  const unshareLogs = shareLogs(backends.bus, log, { service, replica: backends.coordination.leases.replica });
  const adapter = createHttpAdapter();
  const { connections } = workspaces;
  const stopObservation = await startObservation({ ...options, connections, service, http: adapter.getInstance() });
  const readiness = new Readiness(backends, services);
  const nest = await NestFactory.create(rootModule(options, readiness, workspaces), adapter, {
    logger: false,
    abortOnError: false,
    bodyParser: false,
  });
  nest.useGlobalFilters(new ErrorFilter(log));
  if (services.includes('orchestrator')) {
    nest.connectMicroservice({ strategy: OrchestratorModule.transport(backends.bus, backends.coordination, log) });
  }
  await nest.init();
  await nest.startAllMicroservices();

  const drain = async () => {
    readiness.isDraining = true;
    await nest.close();
    unshareLogs();
    following.abort();
    await stopObservation();
  };
  if (address) {
    await nest.listen(address.port, address.host).catch(async (error: unknown) => {
      await drain();
      throw portFault(error, address);
    });
  }
  return { nest, [Symbol.asyncDispose]: drain };
}
