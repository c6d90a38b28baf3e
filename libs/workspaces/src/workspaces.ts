import { Desk } from '@gatehouse/approvals';
import { type Bus, DamagedEntry, type Vault } from '@gatehouse/bus';
import { type Bot, workspaceBot } from '@gatehouse/config';
import { Connections } from '@gatehouse/connections';
import { type Coordination, keepSweeping } from '@gatehouse/coordination';
import { Batcher, DEFAULT_WORKSPACE, fullNameOf, SetupError, workspaceOf } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';
import { type Logger, rememberSecret } from '@gatehouse/telemetry';
import { LRUCache } from 'lru-cache';

const KEPT_IN_MEMORY = 5000;

/** The entry in the vault that holds a workspace's own model key, as `apiKey`. */
export const modelEntryOf = (workspace: string): string => fullNameOf(workspace, '@model');

export interface Workspace {
  id: string;
  bot: Bot;
  desk: Desk;
  /** Those of the folder's tools that it may use. Absent for all. */
  tools?: string[];
}

/** Every workspace of the deployment. One is read when something happens in it, so an idle one costs nothing. */
export class Workspaces {
  readonly connections: Connections;
  readonly folder: Workspace;
  private readonly loaded = new LRUCache<string, Promise<Workspace | undefined>>({ max: KEPT_IN_MEMORY });
  private readonly refreshes = new Batcher<void>(() => this.catchUp(), { limit: Infinity });
  private revision = 0;

  constructor(
    bot: Bot,
    private readonly backends: { store: Store; bus: Bus; coordination: Coordination },
    readonly vault: Vault,
    private readonly log: Logger,
  ) {
    this.connections = new Connections(bot, backends.store, vault, log);
    this.folder = this.workspaceFor(bot);
  }

  /** Nothing for one that does not exist, or no longer does. */
  async get(id: string): Promise<Workspace | undefined> {
    if (id === DEFAULT_WORKSPACE) return this.folder;
    const known = this.loaded.get(id);
    if (known) return known;
    const loading = this.load(id);
    this.loaded.set(id, loading);
    // One that is missing may be made a moment later.
    if (!(await loading.catch(() => undefined))) this.loaded.delete(id);
    return loading;
  }

  of(connection: string): Promise<Workspace | undefined> {
    return this.get(workspaceOf(connection));
  }

  /** Resolves once this process knows of every change that was stored before the call. */
  refresh(): Promise<void> {
    return this.refreshes.add();
  }

  /** Call after a change through `store.registry`. Other replicas that miss the signal find it within a second. */
  async announce(): Promise<void> {
    this.backends.bus.registryChanged.send(true);
    await this.refresh();
  }

  follow(stop: AbortSignal): void {
    stop.addEventListener(
      'abort',
      this.backends.bus.registryChanged.listen(() => void this.refresh().catch(() => undefined)),
    );
    void keepSweeping(() => this.refresh().then(() => undefined), stop, this.log);
  }

  private async catchUp(): Promise<void> {
    const revision = await this.backends.store.registry.revision();
    if (revision === this.revision) return;
    this.loaded.clear();
    await this.connections.sync();
    this.revision = revision;
  }

  private async load(id: string): Promise<Workspace | undefined> {
    const stored = await this.backends.store.registry.workspace(id);
    if (!stored) return undefined;
    // With a key that cannot be opened, the model refuses the workspace's turns, and says so.
    const sealed = stored.agent.model
      ? await this.vault.get(modelEntryOf(id)).catch((error: unknown) => {
          if (error instanceof DamagedEntry || error instanceof SetupError) return undefined;
          throw error;
        })
      : undefined;
    rememberSecret(sealed?.apiKey ?? '', id);
    return {
      ...this.workspaceFor(workspaceBot(this.folder.bot, stored, sealed?.apiKey)),
      tools: stored.granted.tools ?? [],
    };
  }

  private workspaceFor(bot: Bot): Workspace {
    const { store, bus, coordination } = this.backends;
    return { id: bot.workspace, bot, desk: new Desk(bot, this.connections, store, bus, coordination) };
  }
}
