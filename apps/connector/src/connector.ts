import { Bus } from '@gatehouse/bus';
import { Connections, leaseGroupOf } from '@gatehouse/connections';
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
  /** By type. The lease group reads `names` at each renewal. */
  private readonly groups = new Map<string, { names: string[]; leave: () => Promise<void> }>();
  private readonly lingering = new Set<Promise<unknown>>();
  private isStopping = false;

  constructor(
    private readonly options: ConnectorOptions,
    private readonly connections: Connections,
    private readonly coordination: Coordination,
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  onApplicationBootstrap(): void {
    this.connections.watch(() => this.joinGroups());
  }

  async onModuleDestroy(): Promise<void> {
    this.isStopping = true;
    await Promise.all([...this.groups.values()].map(({ leave }) => leave()));
    await Promise.all(this.lingering);
  }

  private joinGroups(): void {
    if (this.isStopping) return;
    const ours = this.connections
      .all()
      .filter(({ isLeased, config }) => isLeased && (this.options.types?.includes(config.type) ?? true));
    for (const { names } of this.groups.values()) names.length = 0;
    for (const [type, group] of Map.groupBy(ours, ({ config }) => config.type)) {
      const names = this.groups.get(type)?.names ?? [];
      for (const { name } of group) names.push(name);
      if (this.groups.has(type)) continue;
      this.groups.set(type, { names, leave: this.coordination.leases.share(leaseGroupOf(type), names, this.hold) });
      // What cannot be loaded fails `listen` too, which reports it.
      group[0]?.channel.listenPolicy?.preload?.().catch(() => undefined);
    }
  }

  /** A connection that is changed or removed lets go of its lease, and the changed one is taken anew. */
  private readonly hold: Hold = async (name, lease, hasPeers) => {
    const connection = this.connections.get(name);
    if (!connection) return;
    const holder = new Holder(
      connection,
      this.bus,
      this.store.connectionStates,
      AbortSignal.any([lease, connection.retired]),
    );
    const { lingering } = await holder.hold(() => hasPeers() && !connection.retired.aborted);
    this.lingering.add(lingering);
    void lingering.finally(() => this.lingering.delete(lingering));
  };
}
