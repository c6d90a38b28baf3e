import { Bus } from '@gatehouse/bus';
import { type Connection, Connections, leaseGroupOf } from '@gatehouse/connections';
import { Coordination, type Hold } from '@gatehouse/coordination';
import { Store } from '@gatehouse/store';
import { Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { Holder } from './holder.js';

export abstract class ConnectorOptions {
  abstract types?: string[];
}

/** Holds each connection that dials out, or catches up, on one replica at a time. */
@Injectable()
export class Connector implements OnApplicationBootstrap, OnModuleDestroy {
  private readonly leaveGroups: (() => Promise<void>)[] = [];
  private readonly lingering = new Set<Promise<unknown>>();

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
      .filter(({ isLeased, config }) => isLeased && (this.options.types?.includes(config.type) ?? true));
    for (const [type, group] of Map.groupBy(ours, ({ config }) => config.type)) {
      const names = group.map(({ name }) => name);
      this.leaveGroups.push(this.coordination.leases.share(leaseGroupOf(type), names, this.hold));
    }
  }

  async onModuleDestroy(): Promise<void> {
    await Promise.all(this.leaveGroups.map((leave) => leave()));
    await Promise.all(this.lingering);
  }

  private readonly hold: Hold = async (name, lease, hasPeers) => {
    const holder = new Holder(this.connections.get(name) as Connection, this.bus, this.store.connectionStates, lease);
    const { lingering } = await holder.hold(hasPeers);
    this.lingering.add(lingering);
    void lingering.finally(() => this.lingering.delete(lingering));
  };
}
