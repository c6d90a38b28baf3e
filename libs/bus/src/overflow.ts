import { randomUUID } from 'node:crypto';
import type { JetStreamClient, JsMsg } from '@nats-io/jetstream';
import type { ObjectStore } from '@nats-io/obj';
import { headers, type MsgHdrs } from '@nats-io/transport-node';
import { natsReplicas } from './replicas.js';

const BUCKET = 'gatehouse-overflow';
const HEADER = 'Gatehouse-Object';
const MAX_BYTES = 1024 ** 3;

/** A payload too big for a NATS message waits in the object store, and the message names it. */
export class Overflow {
  private opened?: ObjectStore;

  constructor(private readonly jetstream: JetStreamClient) {}

  async put(payload: Buffer): Promise<MsgHdrs> {
    const name = randomUUID();
    await (await this.store()).putBlob({ name }, payload);
    const pointer = headers();
    pointer.set(HEADER, name);
    return pointer;
  }

  /** Empty when the object is gone: an earlier delivery of this message was stored, and its ack was lost. */
  async read(message: JsMsg): Promise<string> {
    const name = message.headers?.get(HEADER);
    if (!name) return message.string();
    return new TextDecoder().decode((await (await this.store()).getBlob(name)) ?? undefined);
  }

  async discard(pointer: MsgHdrs | undefined): Promise<void> {
    const name = pointer?.get(HEADER);
    if (name) await (await this.store()).delete(name);
  }

  private async store(): Promise<ObjectStore> {
    const { Objm } = await import('@nats-io/obj');
    return (this.opened ??= await new Objm(this.jetstream).create(BUCKET, {
      max_bytes: MAX_BYTES,
      replicas: natsReplicas() ?? 1,
    }));
  }
}
