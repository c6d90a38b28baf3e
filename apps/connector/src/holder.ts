import type { Bus } from '@gatehouse/bus';
import type { Connection } from '@gatehouse/connections';
import { type InboundEvent, pause } from '@gatehouse/core';
import type { IntakeState, Store } from '@gatehouse/store';
import { keepCatchingUp } from './catch-up.js';
import { Listener } from './listener.js';

const OVERLAP_MS = 5000;

/** All that one replica does for one connection while it holds its lease. */
export class Holder {
  private readonly tasks = new Set<string>();

  constructor(
    private readonly connection: Connection,
    private readonly bus: Bus,
    private readonly states: Store['connectionStates'],
    private readonly lease: AbortSignal,
  ) {}

  /**
   * Resolves when another replica may take the lease. `lingering` resolves when this one has let go of the platform:
   * later than that, where two may listen at once and a successor is expected.
   */
  async hold(expectsSuccessor: () => boolean): Promise<{ lingering: Promise<unknown> }> {
    const { connection, lease } = this;
    const { channel } = connection;
    const stop = new AbortController();
    if (channel.catchUp) this.nameTask('catch-up');
    const work = Promise.all([
      channel.listen && new Listener(connection, this, this.bus).run(stop.signal),
      channel.catchUp && keepCatchingUp(connection, channel.catchUp, { signal: lease, store: this.store }),
    ]);
    await new Promise((resolve) => (lease.aborted ? resolve(undefined) : lease.addEventListener('abort', resolve)));

    if (!channel.listenPolicy?.overlaps || !expectsSuccessor()) {
      stop.abort();
      await work;
      return { lingering: work };
    }
    const stopHearing = this.bus.listening.listen((name) => name === connection.name && stop.abort());
    const lingering = pause(OVERLAP_MS, stop.signal).then(() => {
      stopHearing();
      stop.abort();
      return work;
    });
    return { lingering };
  }

  readonly store = async (events: InboundEvent[]): Promise<void> => {
    await this.bus.publish(this.connection.envelopesOf(events));
    if (events.length > 0) this.states.reportEvent(this.connection.name);
  };

  nameTask(task: string): void {
    const { name, config } = this.connection;
    const known = this.tasks.size;
    this.tasks.add(`${config.type}-${task}-${name}`);
    if (this.tasks.size > known) this.states.reportTasks(name, [...this.tasks]);
  }

  /** Once the lease has gone, the state is the successor's to report. */
  report(state: IntakeState, error?: string): void {
    if (!this.lease.aborted) this.states.reportIntake(this.connection.name, state, error);
  }
}
