import { Bus } from '@gatehouse/bus';
import { type Connection, Connections, leaseGroupOf } from '@gatehouse/connections';
import { Coordination } from '@gatehouse/coordination';
import { Store } from '@gatehouse/store';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Listener } from './listener.js';

export abstract class ConnectorOptions {
  abstract types?: string[];
}

/** Holds each connection that dials out on one replica at a time. */
@Injectable()
export class Connector implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly leaveGroups: (() => Promise<void>)[] = [];

  constructor(
    private readonly options: ConnectorOptions,
    private readonly connections: Connections,
    private readonly coordination: Coordination,
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  onApplicationBootstrap(): void {
    const ours = this.connections
      .all()
      .filter(({ channel, config }) => channel.listen && (this.options.types?.includes(config.type) ?? true));
    for (const [type, group] of Map.groupBy(ours, ({ config }) => config.type)) {
      const names = group.map(({ name }) => name);
      const hold = (name: string, lease: AbortSignal) =>
        new Listener(this.connections.get(name) as Connection, this.bus, this.store).run(lease);
      this.leaveGroups.push(this.coordination.leases.share(leaseGroupOf(type), names, hold));
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.leaveGroups.map((leave) => leave()));
  }
}
