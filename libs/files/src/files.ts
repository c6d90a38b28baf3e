import { BrokerUnavailable, type Bus } from '@gatehouse/bus';
import type { AgentConfig } from '@gatehouse/config';
import type { Envelope, FileReader, FileRef, OutgoingFile } from '@gatehouse/core';
import { Bucket, CHUNK_BYTES, StoreAway, StoreFull } from './bucket.js';
import { attachmentId, FILES_PATH, isSecretId, safeName } from './names.js';
import { HEAD_BYTES, sniff } from './sniff.js';

export const MEGABYTE = 1024 ** 2;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export class TooLarge extends Error {}

/** What a program is told of a file. With no `publicUrl`, its link is a path on the webhooks service. */
export type FileLink = Pick<FileRef, 'name' | 'type' | 'size'> & { url: string; expiresAt: string };

/** Of a message: how many files came with it, and the ids of those in its turn. */
type OfMessage = { id: string; attachments: number; files: string[] };

function idsOf(messages: OfMessage[]): Set<string> {
  return new Set(
    messages.flatMap(({ id, attachments, files }) => [
      ...files,
      ...Array.from({ length: attachments }, (_, index) => attachmentId(id, index)),
    ]),
  );
}

/** Every file's bytes, in and out. */
export class Files implements FileReader {
  readonly maxBytes: number;
  private readonly bucket: Bucket;

  constructor(
    bus: Bus,
    readonly config: AgentConfig,
  ) {
    const { fileMegabytes, fileLifetime, fileStoreMegabytes } = config.limits;
    this.maxBytes = Math.floor(fileMegabytes * MEGABYTE);
    this.bucket = new Bucket(bus, { lifetimeMs: fileLifetime, maxBytes: fileStoreMegabytes * MEGABYTE });
  }

  /** Stores a file as it comes, under the type that its content shows. Throws `TooLarge` as soon as it is. */
  async keep(id: string, claimed: { name?: string; type?: string }, chunks: Chunks): Promise<FileRef> {
    const rest = this.limited(chunks);
    const head: Uint8Array[] = [];
    for (let length = 0; length < HEAD_BYTES;) {
      const { done, value } = await rest.next();
      if (done) break;
      head.push(value);
      length += value.length;
    }
    async function* whole() {
      yield* head;
      yield* rest;
    }
    const judged = sniff(Buffer.concat(head), claimed.type);
    return this.bucket.put({ id, name: safeName(claimed.name, judged.type), ...judged }, whole());
  }

  /** Moves the bytes that came inside these events to the store, where the runner finds them as if it had fetched them. */
  async keepInline(envelopes: Envelope[]): Promise<void> {
    for (const { id: messageId, event } of envelopes) {
      if (event.kind !== 'message' || !event.attachments) continue;
      for (const [index, attachment] of event.attachments.entries()) {
        const { data } = attachment;
        delete attachment.data;
        if (data === undefined || index >= this.config.limits.filesPerMessage) continue;
        const id = attachmentId(messageId, index);
        try {
          if (!(await this.find(id))) await this.keep(id, attachment, [Buffer.from(data, 'base64')]);
        } catch (error) {
          if (error instanceof StoreAway) throw new BrokerUnavailable(error.message);
          // The message goes on without it, and its turn says so.
          if (!(error instanceof TooLarge || error instanceof StoreFull)) throw error;
        }
      }
    }
  }

  find(id: string): Promise<FileRef | undefined> {
    return this.bucket.find(id);
  }

  async findAllOf(messages: OfMessage[]): Promise<FileRef[]> {
    const found = [];
    for (const id of idsOf(messages)) found.push(await this.find(id));
    return found.filter((file) => file !== undefined);
  }

  /** Every process drops its own copy too. Gives how many there were. */
  async removeAllOf(messages: OfMessage[]): Promise<number> {
    let count = 0;
    for (const id of idsOf(messages)) if (await this.bucket.remove(id)) count++;
    return count;
  }

  /** The file of a link. What people sent us has none. */
  async findLinked(id: string): Promise<FileRef | undefined> {
    return isSecretId(id) ? this.find(id) : undefined;
  }

  delete(id: string): Promise<void> {
    return this.bucket.delete(id);
  }

  async has(file: FileRef): Promise<boolean> {
    return file.expiresAt > Date.now() && (await this.find(file.id)) !== undefined;
  }

  open(file: FileRef): AsyncIterable<Uint8Array> {
    return this.bucket.read(file);
  }

  linkTo({ id, name, type, size, expiresAt }: FileRef): FileLink {
    const url = `${this.config.publicUrl ?? ''}/${FILES_PATH}/${id}/${encodeURIComponent(name)}`;
    return { name, type, size, url, expiresAt: new Date(expiresAt).toISOString() };
  }

  outgoing(file: FileRef): OutgoingFile {
    const { name, type, size, url } = this.linkTo(file);
    return { name, type, size, url: this.config.publicUrl && url, open: () => this.open(file) };
  }

  /** In small pieces, since the store's client copies all that is left of a piece for each chunk that it takes. */
  private async *limited(chunks: Chunks): AsyncGenerator<Uint8Array, void> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > this.maxBytes) throw new TooLarge(`it is larger than ${this.config.limits.fileMegabytes} MB`);
      for (let start = 0; start < chunk.length; start += CHUNK_BYTES) yield chunk.subarray(start, start + CHUNK_BYTES);
    }
  }
}
