import { SetupError } from '@gatehouse/core';
import type { JetStreamManager } from '@nats-io/jetstream';

const OUR_STREAMS = /^(GATEHOUSE_|(KV|OBJ)_gatehouse-)/;

/** How many NATS servers keep each stream, bucket and object store. Unset, a new one has one copy. */
export function natsReplicas(): number | undefined {
  const value = process.env.GATEHOUSE_NATS_REPLICAS;
  if (!value) return undefined;
  if (!/^[1-5]$/.test(value)) throw new SetupError('GATEHOUSE_NATS_REPLICAS must be a number from 1 to 5.');
  return Number(value);
}

/** Gives more copies to what was made with fewer. It takes none away, so a process with an old setting does no harm. */
export async function raiseReplicas(manager: JetStreamManager): Promise<void> {
  const wanted = natsReplicas() ?? 1;
  if (wanted === 1) return;
  for await (const { config } of manager.streams.list()) {
    if (OUR_STREAMS.test(config.name) && config.num_replicas < wanted)
      await manager.streams.update(config.name, { num_replicas: wanted });
  }
}
