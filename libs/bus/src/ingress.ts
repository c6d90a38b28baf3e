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
  /** Its publisher has stopped waiting, so it is tried no more. */
  isRefused: boolean;
}

/** Publishes envelopes, one on each line of a message. A partition has one publish in flight, which keeps its order. */
export class Ingress {
  private readonly partitions: Batcher<Line>[];
  private lastFailure?: string;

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
    // Those of one partition go as one item, so that a later one is never stored without an earlier one.
    const groups = Map.groupBy(
      envelopes,
      ({ threadId }) => parseInt(threadId.slice(0, 8), 16) % this.partitions.length,
    );
    await Promise.all(Array.from(groups, ([partition, group]) => this.enqueue(partition, group, patienceMs)));
  }

  /** Each line has its own patience: one that runs out takes no other of its batch with it. */
  private enqueue(partition: number, envelopes: Envelope[], patienceMs: number): Promise<void> {
    const line = { json: envelopes.map(toCleanJson).join('\n'), isRefused: false };
    return new Promise((resolve, reject) => {
      const refuse = () => {
        clearTimeout(timer);
        line.isRefused = true;
        const cause = this.lastFailure ?? 'no answer in time';
        this.log.warnSparingly({ cause }, 'NATS did not store an event, so the event was refused');
        reject(new BrokerUnavailable(`NATS did not store the event: ${cause}`));
      };
      const timer = setTimeout(refuse, patienceMs);
      (this.partitions[partition] as Batcher<Line>).add(line).then(() => {
        clearTimeout(timer);
        resolve();
      }, refuse);
    });
  }

  private async send(subject: string, lines: Line[]): Promise<void> {
    for (let failures = 1; ; failures++) {
      const awaited = lines.filter(({ isRefused }) => !isRefused);
      if (awaited.length === 0) return;
      try {
        await this.sendOnce(subject, Buffer.from(awaited.map(({ json }) => json).join('\n')));
        this.lastFailure = undefined;
        return;
      } catch (error) {
        this.lastFailure = messageOf(error);
        if (this.nats.isClosed()) throw error;
        await pause(backoffMs(failures, 50, 500));
      }
    }
  }

  private async sendOnce(subject: string, payload: Buffer): Promise<void> {
    if (payload.length + ROOM_FOR_HEADERS <= (this.nats.info?.max_payload ?? Infinity)) {
      await this.jetstream.publish(subject, payload, { timeout: ACK_TIMEOUT_MS });
      return;
    }
    const headers = await this.overflow.put(payload);
    try {
      await this.jetstream.publish(subject, undefined, { timeout: ACK_TIMEOUT_MS, headers });
    } catch (error) {
      // After a time-out the message may be stored, and then it needs its object.
      if (error instanceof JetStreamApiError) await this.overflow.discard(headers);
      throw error;
    }
  }
}
