import { ReadableStream } from 'node:stream/web';
import { type Bus, natsReplicas } from '@gatehouse/bus';
import { type FileRef, messageOf } from '@gatehouse/core';
import { JetStreamApiError } from '@nats-io/jetstream';
import type { ObjectStore } from '@nats-io/obj';
import { countMoved } from './garbage.js';
import { LocalCopy, localCopies } from './local-copy.js';

const BUCKET = 'gatehouse-files';
const STREAM = `OBJ_${BUCKET}`;
// A multiple of 3, so that each chunk is encoded to base64 with no copy.
export const CHUNK_BYTES = 63 * 1024;
// So that a file which had not expired when its reading began is there to the end.
const GRACE_MS = 5 * 60_000;
const NO_ROOM = /maximum bytes exceeded|insufficient (storage )?resources/;

/** NATS did not answer. The same call may work later. */
export class StoreAway extends Error {}
export class StoreFull extends Error {}
export class FileGone extends Error {
  constructor({ name }: FileRef) {
    super(`The file ${name} has expired.`);
  }
}

function storeFailure(error: unknown): Error {
  const cause = messageOf(error);
  return error instanceof JetStreamApiError && NO_ROOM.test(cause)
    ? new StoreFull(`NATS has no room for files: ${cause}. See limits.fileStoreMegabytes and limits.fileLifetime.`)
    : new StoreAway(`NATS did not answer for a file: ${cause}`);
}

/** The object store of files. It is made at first use, so a bot that sees no file pays nothing for it. */
export class Bucket {
  private opened?: Promise<ObjectStore>;
  private hearsRemovals = false;

  constructor(
    private readonly bus: Bus,
    private readonly limits: { lifetimeMs: number; maxBytes: number },
  ) {}

  /** Takes each chunk only once the broker has the one before. What `chunks` throws passes, and leaves nothing stored. */
  async put(file: Omit<FileRef, 'size' | 'expiresAt'>, chunks: AsyncIterable<Uint8Array>): Promise<FileRef> {
    const described = { ...file, expiresAt: Date.now() + this.limits.lifetimeMs };
    let source: { error: unknown } | undefined;
    const copy = new LocalCopy();
    async function* watched() {
      try {
        for await (const chunk of chunks) {
          countMoved(chunk.length);
          await copy.append(chunk);
          yield chunk;
        }
      } catch (error) {
        source = { error };
        throw error;
      }
    }
    const meta = { name: file.id, description: JSON.stringify(described), options: { max_chunk_size: CHUNK_BYTES } };
    // The console's types reach this file, and there the global is the browser's.
    const stream = () => ReadableStream.from(watched()) as globalThis.ReadableStream<Uint8Array>;
    const { size } = await this.call((store) => store.put(meta, stream())).catch((error: unknown) => {
      copy.close();
      throw source ? source.error : error;
    });
    localCopies.set(file.id, copy);
    if (!this.hearsRemovals) this.bus.fileRemoved.listen((id) => localCopies.delete(id));
    this.hearsRemovals = true;
    return { ...described, size };
  }

  /** Nothing once it has expired. */
  async find(id: string): Promise<FileRef | undefined> {
    const info = await this.call((store) => store.info(id));
    if (!info?.description || info.deleted) return undefined;
    const file = { ...(JSON.parse(info.description) as FileRef), size: info.size };
    return file.expiresAt > Date.now() ? file : undefined;
  }

  async delete(id: string): Promise<void> {
    await this.call(async (store) => (await store.info(id)) && store.delete(id));
  }

  /** The library's own `delete` keeps the description, which holds the file's name. False when it was not there. */
  async remove(id: string): Promise<boolean> {
    const info = await this.call((store) => store.info(id));
    if (!info) return false;
    const name = Buffer.from(id).toString('base64').replaceAll('+', '-').replaceAll('/', '_');
    for (const subject of [`C.${info.nuid}`, `M.${name}`])
      await this.call(() => this.bus.manager.streams.purge(STREAM, { filter: `$O.${BUCKET}.${subject}` }));
    this.bus.fileRemoved.send(id);
    return true;
  }

  /** Asks for one chunk at a time. The library's own `get` queues the whole object, however slowly it is read. */
  async *read(file: FileRef): AsyncGenerator<Uint8Array> {
    const info = await this.call((store) => store.info(file.id));
    if (!info || info.deleted) throw new FileGone(file);
    let position = 0;
    for (const copy = localCopies.get(file.id); copy && position < info.size;) {
      const chunk = await copy.read(position, Math.min(CHUNK_BYTES, info.size - position));
      if (!chunk) break;
      position += chunk.length;
      countMoved(chunk.length);
      yield chunk;
    }

    const subject = `$O.${BUCKET}.C.${info.nuid}`;
    for (let passed = 0, seq = 1; position < info.size;) {
      const chunk = await this.call(() => this.bus.manager.direct.getMessage(STREAM, { seq, next_by_subj: subject }));
      if (!chunk) throw new FileGone(file);
      seq = chunk.seq + 1;
      countMoved(chunk.data.length);
      // A copy that went in mid-read has given the start already.
      const unread = chunk.data.subarray(position - passed);
      passed += chunk.data.length;
      position += unread.length;
      if (unread.length > 0) yield unread;
    }
  }

  private async call<T>(step: (store: ObjectStore) => Promise<T>): Promise<T> {
    try {
      return await step(await (this.opened ??= this.open()));
    } catch (error) {
      // The stream may be gone with the broker's data.
      this.opened = undefined;
      throw storeFailure(error);
    }
  }

  private async open(): Promise<ObjectStore> {
    const { Objm, setSha256Backend } = await import('@nats-io/obj');
    setSha256Backend('native');
    const { manager } = this.bus;
    const wanted = { max_age: (this.limits.lifetimeMs + GRACE_MS) * 1e6, max_bytes: this.limits.maxBytes };
    const store = await new Objm(manager.jetstream()).create(BUCKET, {
      ttl: wanted.max_age,
      max_bytes: wanted.max_bytes,
      replicas: natsReplicas() ?? 1,
    });
    const { config } = await manager.streams.info(STREAM);
    if (config.max_age !== wanted.max_age || config.max_bytes !== wanted.max_bytes)
      await manager.streams.update(STREAM, wanted);
    return store;
  }
}
