import type { Bot, ConnectionConfig } from '@gatehouse/config';
import { type Channel, ChannelFailure, type Envelope, envelopeOf, type InboundEvent, type Log } from '@gatehouse/core';
import { http } from '@gatehouse/http';
import type { Logger } from '@gatehouse/telemetry';

/** A configured connection, with its channel. */
export class Connection {
  readonly name: string;
  readonly log: Log;
  readonly channel: Channel;

  constructor(
    readonly config: ConnectionConfig,
    log: Logger,
  ) {
    this.name = config.name;
    this.log = log.child({ connection: config.name });
    this.channel = config.channelType.create({
      name: config.name,
      settings: config.settings,
      credential: (id) => this.credential(id),
      http,
      log: this.log,
    });
  }

  /** Why the connection cannot work, while one of its secrets is unset. */
  get unsetSecret(): string | undefined {
    for (const secret of this.config.credentials.values()) if (!secret.read()) return secret.whenUnset;
    return undefined;
  }

  /** Talk in a group that is not meant for the bot goes no further than this, and is stored nowhere. */
  envelopesOf(events: InboundEvent[]): Envelope[] {
    return events
      .filter((event) => event.kind !== 'message' || event.addressed || !this.config.requireMention)
      .map((event) => envelopeOf(this.name, event));
  }

  private credential(id: string): string {
    const secret = this.config.credentials.get(id);
    const value = secret?.read();
    if (!value)
      throw new ChannelFailure('credentials', secret?.whenUnset ?? `The channel declares no credential ${id}.`);
    return value;
  }
}

/** The connections of this deployment. */
export class Connections {
  private readonly byName = new Map<string, Connection>();

  constructor(bot: Bot, log: Logger) {
    for (const config of bot.connections.values()) this.byName.set(config.name, new Connection(config, log));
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
