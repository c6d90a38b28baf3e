import { randomUUID } from 'node:crypto';
import { backoffMs, type Log, messageOf, pause } from '@gatehouse/core';
import { AckPolicy, type Consumer, type JsMsg } from '@nats-io/jetstream';
import { nanos } from '@nats-io/transport-node';
import type { Bus } from './bus.js';
import { ensureInboundStream, INBOUND_STREAM } from './stream.js';

const MAX_UNACKNOWLEDGED = 128;
// Longer than the lease's renewal, so that a holder who has been replaced learns it before replacing in turn.
const REPLACE_AFTER_MS = 750;
const TROUBLE = new Set([
  'heartbeats_missed',
  'consumer_deleted',
  'consumer_not_found',
  'stream_not_found',
  'no_responders',
]);

export type LinesHandler = (lines: string[]) => Promise<unknown>;

/** Reads one partition in order, for as long as its lease is held. */
export class PartitionReader {
  constructor(
    private readonly bus: Bus,
    private readonly subject: string,
    private readonly handle: LinesHandler,
    private readonly log: Log,
  ) {}

  async run(lease: AbortSignal): Promise<void> {
    while (!lease.aborted) {
      try {
        await this.read(await this.replaceConsumer(), lease);
      } catch (error) {
        if (this.bus.isConnected)
          this.log.warn({ partition: this.subject, error: messageOf(error) }, 'Reading a partition failed');
      }
      await pause(REPLACE_AFTER_MS, lease);
    }
  }

  /** Only a consumer with a new name gets unacknowledged messages first and in order, and fences out the last holder. */
  private async replaceConsumer(): Promise<Consumer> {
    const { manager } = this.bus;
    await ensureInboundStream(manager);
    for await (const { name, config } of manager.consumers.list(INBOUND_STREAM)) {
      if (config.filter_subject === this.subject) await manager.consumers.delete(INBOUND_STREAM, name);
    }
    const info = await manager.consumers.add(INBOUND_STREAM, {
      durable_name: `orchestrator-${randomUUID()}`,
      filter_subject: this.subject,
      ack_policy: AckPolicy.Explicit,
      ack_wait: nanos(60_000),
      max_ack_pending: MAX_UNACKNOWLEDGED,
    });
    return manager.jetstream().consumers.getConsumerFromInfo(info);
  }

  /** Ends at the first doubt that deliveries are whole: a gap, a reconnect or a silent server. */
  private async read(consumer: Consumer, lease: AbortSignal): Promise<void> {
    const doubt = new AbortController();
    const ended = AbortSignal.any([lease, doubt.signal]);
    const inbox: JsMsg[] = [];
    let delivered = 0;
    let wake = () => {};
    ended.addEventListener('abort', () => wake());

    const messages = await consumer.consume({
      max_messages: MAX_UNACKNOWLEDGED * 2,
      idle_heartbeat: 5000,
      abort_on_missing_resource: true,
      callback(message) {
        if (message.info.deliverySequence !== ++delivered) doubt.abort();
        if (!ended.aborted) inbox.push(message);
        wake();
      },
    });
    const stopWatching = this.bus.onDisconnect(() => doubt.abort());
    void messages.closed().then(() => doubt.abort());
    void (async () => {
      for await (const { type } of messages.status()) if (TROUBLE.has(type)) doubt.abort();
    })();

    try {
      while (!ended.aborted) {
        if (inbox.length > 0) await this.storeThenAck(inbox.splice(0), ended);
        else await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      stopWatching();
      messages.stop();
    }
  }

  /** Retries in place: a `nak` would let later messages pass. */
  private async storeThenAck(batch: JsMsg[], ended: AbortSignal): Promise<void> {
    const { overflow } = this.bus;
    for (let failures = 1; !ended.aborted; failures++) {
      try {
        const payloads = await Promise.all(batch.map((message) => overflow.read(message)));
        await this.handle(payloads.flatMap((payload) => (payload ? payload.split('\n') : [])));
        for (const message of batch) {
          if (message.headers) await overflow.discard(message.headers);
          message.ack();
        }
        return;
      } catch (error) {
        this.log.warn({ partition: this.subject, error: messageOf(error) }, 'Events were not stored; trying again');
        await pause(backoffMs(failures, 100, 5000), ended);
      }
    }
  }
}
