import { type Address, type Delta, parseJson, type TaskCard } from '@gatehouse/core';
import type { NatsConnection } from '@nats-io/transport-node';

export type TurnSignal =
  /** `index` counts one attempt's deltas, so that a listener can tell when it has missed one. */
  | { type: 'delta'; attempt: number; index: number; delta: Delta }
  /** What an attempt's first `count` deltas add up to, for a listener who came late or missed one. */
  | { type: 'replay'; attempt: number; count: number; text: string; reasoning: string }
  /** The message is refused, or its turn has ended or waits. Postgres says which. */
  | { type: 'settled' };

/** All that a growing reply should show by now. */
export interface Snapshot {
  /** Of its draft. */
  id: string;
  /** Rises, across the attempts of a turn too. */
  version: number;
  connection: string;
  threadId: string;
  address: Address;
  title: string;
  text: string;
  card?: TaskCard;
}

/** A subject of core NATS. It carries only what may be dropped: Postgres has the truth, and sweeps find it. */
export class Signal<Body> {
  constructor(
    private readonly nats: NatsConnection,
    private readonly subject: string,
    /** Each signal goes to one listener of the group, and not to all. */
    private readonly group?: string,
  ) {}

  send(body: Body): void {
    try {
      this.nats.publish(this.subject, JSON.stringify(body));
    } catch {
      // The connection is closed, or the body is over the server's limit.
    }
  }

  /** Gives the function that stops listening. */
  listen(handle: (body: Body) => void): () => void {
    const subscription = this.nats.subscribe(this.subject, {
      queue: this.group,
      callback(error, message) {
        const body = error ? undefined : parseJson(message.string());
        if (body !== undefined) handle(body as Body);
      },
    });
    return () => subscription.unsubscribe();
  }
}

/** Something that one process of a group can tell when it is asked. */
export class Inquiry<Answer> {
  constructor(
    private readonly nats: NatsConnection,
    private readonly subject: string,
  ) {}

  /** Nothing when nobody answers. */
  async ask(): Promise<Answer | undefined> {
    const reply = await this.nats.request(this.subject, '', { timeout: 1000 }).catch(() => undefined);
    return reply?.json<Answer>();
  }

  answerWith(answer: () => Answer): void {
    this.nats.subscribe(this.subject, {
      queue: this.subject,
      callback: (error, { reply }) => {
        if (!error && reply) new Signal(this.nats, reply).send(answer());
      },
    });
  }
}
