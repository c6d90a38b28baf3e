import { DamagedEntry, type Vault } from '@gatehouse/bus';
import { type Bot, type ConnectionConfig, runTimeConnection } from '@gatehouse/config';
import { messageOf, SetupError, workspaceOf } from '@gatehouse/core';
import type { Store, StoredConnection } from '@gatehouse/store';
import { type Logger, rememberSecret } from '@gatehouse/telemetry';
import { Connection } from './connection.js';

/** The connections of every workspace, by full name: the folder's, and those made at run time. */
export class Connections {
  private readonly byName = new Map<string, Connection>();
  private readonly revisions = new Map<string, number>();
  private readonly listeners = new Set<() => void>();

  constructor(
    private readonly bot: Bot,
    private readonly store: Store,
    private readonly vault: Vault,
    private readonly log: Logger,
  ) {
    for (const config of bot.connections.values()) this.byName.set(config.name, this.make(config));
  }

  get(name: string): Connection | undefined {
    return this.byName.get(name);
  }

  /** The folder's first, and each kind in order of name. */
  all(): Connection[] {
    return [...this.byName.values()];
  }

  /** Calls now, and again whenever connections have come, gone or changed. */
  watch(listener: () => void): void {
    this.listeners.add(listener);
    listener();
  }

  /** One that is in no list, such as to try credentials before they are stored. */
  make(config: ConnectionConfig): Connection {
    return new Connection(config, { store: this.store, log: this.log, publicUrl: this.bot.agent.publicUrl });
  }

  /** Brings those made at run time into line with the store. A folder's connection wins over one of its name. */
  async sync(): Promise<void> {
    const stored = (await this.store.registry.connections()).filter(({ name }) => !this.byName.get(name)?.config.file);
    const changed = stored.filter(({ name, revision }) => this.revisions.get(name) !== revision);
    const configs = await Promise.all(changed.map((row) => this.load(row)));

    const kept = new Set(stored.map(({ name }) => name));
    for (const name of this.revisions.keys()) if (!kept.has(name)) this.retire(name);
    changed.forEach(({ name, revision }, index) => {
      this.retire(name);
      this.revisions.set(name, revision);
      const config = configs[index];
      if (!config) return;
      this.bot.connections.set(name, config);
      this.byName.set(name, this.make(config));
    });
    for (const listener of this.listeners) listener();
  }

  private retire(name: string): void {
    this.byName.get(name)?.retire();
    for (const map of [this.byName, this.revisions, this.bot.connections]) map.delete(name);
  }

  /** What is wrong with one connection stops that one alone. */
  private async load(row: StoredConnection): Promise<ConnectionConfig | undefined> {
    const credentials = await this.vault.get(row.name).catch((fault: unknown) => {
      if (fault instanceof DamagedEntry || fault instanceof SetupError) return { fault };
      throw fault;
    });
    try {
      const config = await runTimeConnection(
        row,
        credentials ?? { fault: new Error('Its credentials have not been entered.') },
      );
      for (const { id, secret } of config.channelType.descriptor.credentials)
        if (secret) rememberSecret(config.credentials.get(id)?.read() ?? '', workspaceOf(row.name));
      return config;
    } catch (error) {
      this.log.error({ connection: row.name, error: messageOf(error) }, 'A stored connection is not valid');
      this.store.connectionStates.reportIntake(row.name, 'error', messageOf(error));
      return undefined;
    }
  }
}

/** Connections are leased by type, so that each pool of connectors shares out only its own. */
export const leaseGroupOf = (type: string): string => `connector:${type}`;
