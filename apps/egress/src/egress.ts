import { Bus } from '@gatehouse/bus';
import { Coordination, keepSweeping } from '@gatehouse/coordination';
import { settlesWithin } from '@gatehouse/core';
import { Files } from '@gatehouse/files';
import { DELIVERY_CLAIM_MS, type DueThread, Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Workspaces } from '@gatehouse/workspaces';
import { type BeforeApplicationShutdown, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Lane } from './lane.js';

/** The only writer to platforms. Each connection has a lane of its own, so that a dead platform slows no other. */
@Injectable()
export class Egress implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly lanes = new Map<string, Lane>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly workspaces: Workspaces,
    private readonly store: Store,
    private readonly bus: Bus,
    private readonly files: Files,
    private readonly coordination: Coordination,
    private readonly log: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const { signal } = this.stopping;
    signal.addEventListener(
      'abort',
      this.bus.deliveriesDue.listen((threads) => this.look(threads)),
    );
    signal.addEventListener(
      'abort',
      this.bus.holds.listen(({ connection, ms }) => this.laneOf(connection)?.hold(ms)),
    );
    signal.addEventListener(
      'abort',
      this.bus.snapshots.listen((snapshot) => this.laneOf(snapshot.connection)?.show(snapshot)),
    );
    const sweep = async (cursor?: string) => {
      const { found, next } = await this.store.deliveries.sweep(cursor);
      this.look(found);
      return next;
    };
    void keepSweeping(sweep, signal, this.log);
  }

  /** A later hook than the runner's, so that in one process its last answers still go out. */
  async beforeApplicationShutdown(): Promise<void> {
    await settlesWithin(1000, this.bus.flush());
    this.stopping.abort();
    const lanes = [...this.lanes.values()];
    const allIdle = () => Promise.all(lanes.map((lane) => lane.whenIdle()));
    // A wake-up that came during a claim is still waiting for the next one.
    await settlesWithin(1000, allIdle());
    for (const { worker } of lanes) worker.stop();
    await settlesWithin(DELIVERY_CLAIM_MS, allIdle());
  }

  private look(threads: DueThread[]): void {
    if (this.stopping.signal.aborted) return;
    for (const { connection, threadId } of threads) this.laneOf(connection)?.worker.look([threadId]);
  }

  /** Deliveries of a connection that this replica does not know wait for one that does. */
  private laneOf(name: string): Lane | undefined {
    const known = this.lanes.get(name);
    if (known && !known.connection.retired.aborted) return known;
    known?.worker.stop();
    this.lanes.delete(name);
    const { workspaces, store, bus, files, log } = this;
    const connection = workspaces.connections.get(name);
    if (connection)
      this.lanes.set(
        name,
        new Lane(connection, { workspaces, store, bus, files, rateLimits: this.coordination.rateLimits, log }),
      );
    return this.lanes.get(name);
  }
}
