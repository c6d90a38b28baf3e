import type { Bot } from '@gatehouse/config';
import type { Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';
import { Connection } from './connection.js';

/** The connections of this deployment. */
export class Connections {
  private readonly byName = new Map<string, Connection>();

  constructor(bot: Bot, store: Store, log: Logger) {
    for (const config of bot.connections.values())
      this.byName.set(config.name, new Connection(config, { store, log, publicUrl: bot.agent.publicUrl }));
  }

  get(name: string): Connection | undefined {
    return this.byName.get(name);
  }

  /** In order of name. */
  all(): Connection[] {
    return [...this.byName.values()];
  }
}

/** Connections are leased by type, so that each pool of connectors shares out only its own. */
export const leaseGroupOf = (type: string): string => `connector:${type}`;
