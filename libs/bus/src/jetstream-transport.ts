import type { Log } from '@gatehouse/core';
import { type CustomTransportStrategy, Server } from '@nestjs/microservices';
import { isObservable, lastValueFrom } from 'rxjs';
import type { Bus } from './bus.js';
import { PartitionReader } from './partition-reader.js';

/** Its handler gets the envelopes that are waiting in one partition, as lines of JSON, oldest first. */
export const INBOUND_PATTERN = 'in.*';

/** Runs `hold` for each partition that this replica is given, until the returned function has resolved. */
export type LeasePartitions = (
  partitions: string[],
  hold: (partition: string, lease: AbortSignal) => Promise<void>,
) => () => Promise<void>;

/** Nest's own NATS transport never acknowledges. This one does, and only once the handler has finished. */
export class JetStreamTransport extends Server implements CustomTransportStrategy {
  override readonly propagatesEventHandlerErrors = true;
  private release?: () => Promise<void>;

  constructor(
    private readonly bus: Bus,
    private readonly lease: LeasePartitions,
    private readonly log: Log,
  ) {
    super();
  }

  listen(ready: () => void): void {
    const handler = this.getHandlerByPattern(INBOUND_PATTERN);
    if (!handler) throw new Error(`No controller handles ${INBOUND_PATTERN}`);
    const handle = async (lines: string[]) => {
      const result: unknown = await handler(lines);
      // Nest hands back a handler's failure as an observable.
      if (isObservable(result)) await lastValueFrom(result, { defaultValue: undefined });
    };
    this.release = this.lease(this.bus.partitions, (partition, lease) =>
      new PartitionReader(this.bus, partition, handle, this.log).run(lease),
    );
    ready();
  }

  async close(): Promise<void> {
    await this.release?.();
  }

  on(): never {
    throw new Error('The JetStream transport has no events');
  }

  unwrap<T>(): T {
    return this.bus.nats as T;
  }
}
