import { Bus, Vault } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import { Coordination } from '@gatehouse/coordination';
import { messageOf, SetupError, settlesWithin } from '@gatehouse/core';
import type { ServerName, ServerUrls } from '@gatehouse/servers';
import { Database, pendingMigrations, Store } from '@gatehouse/store';
import { type Logger, redact } from '@gatehouse/telemetry';
import { sealingKeysOf, Workspaces } from '@gatehouse/workspaces';
import { dataDirOf, SERVERS } from './server-urls.js';

/** This process's connections to the three servers. */
export interface Backends extends AsyncDisposable {
  bus: Bus;
  coordination: Coordination;
  store: Store;
}

async function reach<T>(name: ServerName, connecting: Promise<T>): Promise<T> {
  try {
    return await connecting;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    const { label, variable } = SERVERS[name];
    const start = name === 'nats' ? 'Start it with JetStream on' : 'Start it';
    throw new SetupError(
      `${label} cannot be used: ${redact(messageOf(error))}. ${start}, or correct ${variable}. With that unset, "gatehouse up" starts one.`,
    );
  }
}

export async function connectDatabase(url: string, log: Logger): Promise<Database> {
  const database = new Database(url, log);
  await reach('database', database.ping());
  return database;
}

export async function connectBackends(urls: ServerUrls, log: Logger): Promise<Backends> {
  const [bus, coordination, database] = await Promise.all([
    reach('nats', Bus.connect(urls.nats, log)),
    reach('redis', Coordination.connect(urls.redis, log)),
    connectDatabase(urls.database, log),
  ]);
  return {
    bus,
    coordination,
    store: new Store(database),
    async [Symbol.asyncDispose]() {
      await settlesWithin(3000, Promise.allSettled([bus.close(), coordination.close(), database.close()]));
    },
  };
}

export async function requireSchema({ store }: Backends): Promise<void> {
  if ((await pendingMigrations(store.database)).length > 0) {
    throw new SetupError('The database\'s schema is not up to date. Run "gatehouse migrate" first.');
  }
}

export async function openWorkspaces(bot: Bot, backends: Backends, log: Logger): Promise<Workspaces> {
  const vault = new Vault(backends.bus.manager.jetstream(), () => sealingKeysOf(dataDirOf(bot.folder)));
  const workspaces = new Workspaces(bot, backends, vault, log);
  await workspaces.refresh();
  return workspaces;
}
