import {
  DiscardPolicy,
  JetStreamApiError,
  type JetStreamManager,
  RetentionPolicy,
  StorageType,
} from '@nats-io/jetstream';
import { natsReplicas } from './replicas.js';

export const INBOUND_STREAM = 'GATEHOUSE_IN';
const PARTITIONS = 8;
const MAX_BYTES = 1024 ** 3;
const STREAM_NOT_FOUND = 10059;

/** The subjects of the inbound stream, one for each partition. An existing stream's configuration stands. */
export async function ensureInboundStream(manager: JetStreamManager): Promise<string[]> {
  const { config } = await manager.streams.info(INBOUND_STREAM).catch((error: unknown) => {
    if (!(error instanceof JetStreamApiError && error.code === STREAM_NOT_FOUND)) throw error;
    return manager.streams.add({
      name: INBOUND_STREAM,
      subjects: Array.from({ length: PARTITIONS }, (_, partition) => `in.${partition}`),
      retention: RetentionPolicy.Workqueue,
      storage: StorageType.File,
      num_replicas: natsReplicas() ?? 1,
      max_bytes: MAX_BYTES,
      discard: DiscardPolicy.New,
    });
  });
  return config.subjects.map((_, partition) => `in.${partition}`);
}
