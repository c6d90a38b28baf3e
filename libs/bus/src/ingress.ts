import { backoffMs, Batcher, type Envelope, messageOf, pause, toCleanJson } from '@gatehouse/core';
import type { Logger } from '@gatehouse/telemetry';
import { JetStreamApiError, type JetStreamClient } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';
import type { Overflow } from './overflow.js';

const ACK_TIMEOUT_MS = 2000;
const BATCH_CHARACTERS = 128 * 1024;
const ROOM_FOR_HEADERS = 1024;

/** The event may or may not be stored, so the platform must not hear that it was. */
export class BrokerUnavailable extends Error {}

interface Line {
  json: string;
  deadline: number;
}

/** Publishes envelopes, one on each line of a message. A partition has one publish in flight, which keeps its order. */
export class Ingress {
  private readonly partitions: Batcher<Line>[];

  constructor(
    subjects: string[],
    private readonly nats: NatsConnection,
    private readonly jetstream: JetStreamClient,
    private readonly overflow: Overflow,
    private readonly log: Logger,
  ) {
    const options = { limit: BATCH_CHARACTERS, weigh: (line: Line) => line.json.length };
    this.partitions = subjects.map((subject) => new Batcher((lines: Line[]) => this.send(subject, lines), options));
  }

  /** Resolves once the broker has stored them all. While it is away, tries for as long as the platform will wait. */
  async publish(envelopes: Envelope[], patienceMs: number): Promise<void> {
    const deadline = performance.now() + patienceMs;
    // Those of one partition go as one item, so that a later one is never stored without an earlier one.
    const groups = Map.groupBy(
      envelopes,
      ({ threadId }) => parseInt(threadId.slice(0, 8), 16) % this.partitions.length,
    );
    const publishes = [];
    for (const [partition, group] of groups) {
      publishes.push(
        (this.partitions[partition] as Batcher<Line>).add({ json: group.map(toCleanJson).join('\n'), deadline }),
      );
    }
    await Promise.all(publishes);
  }

  private async send(subject: string, lines: Line[]): Promise<void> {
    const payload = Buffer.from(lines.map(({ json }) => json).join('\n'));
    const deadline = Math.min(...lines.map((line) => line.deadline));
    let cause = 'too much is waiting to be stored';
    for (let failures = 1; performance.now() < deadline && !this.nats.isClosed(); failures++) {
      try {
        return await this.sendOnce(subject, payload, Math.min(ACK_TIMEOUT_MS, deadline - performance.now()));
      } catch (error) {
        cause = messageOf(error);
        await pause(Math.min(backoffMs(failures, 50, 500), Math.max(0, deadline - performance.now())));
      }
    }
    this.log.warnSparingly({ cause }, 'NATS did not store an event, so the event was refused');
    throw new BrokerUnavailable(`NATS did not store the event: ${cause}`);
  }

  private async sendOnce(subject: string, payload: Buffer, timeoutMs: number): Promise<void> {
    const timeout = Math.max(1, Math.ceil(timeoutMs));
    if (payload.length + ROOM_FOR_HEADERS <= (this.nats.info?.max_payload ?? Infinity)) {
      await this.jetstream.publish(subject, payload, { timeout });
      return;
    }
    const headers = await this.overflow.put(payload);
    try {
      await this.jetstream.publish(subject, undefined, { timeout, headers });
    } catch (error) {
      // After a time-out the message may be stored, and then it needs its object.
      if (error instanceof JetStreamApiError) await this.overflow.discard(headers);
      throw error;
    }
  }
}
