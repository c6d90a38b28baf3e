import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';

const KEEP_MS = 10 * 60_000;
const MAX_FILES = 200;
const MAX_BYTES = 512 * 1024 ** 2;

/** A file's bytes on this machine's disk, under no name, so that they go with the process. */
export class LocalCopy {
  size = 0;
  private handle?: FileHandle;
  private isBroken = false;

  /** Where the disk refuses, there is simply no copy. */
  async append(chunk: Uint8Array): Promise<void> {
    if (this.isBroken) return;
    try {
      if (!this.handle) {
        const path = join(tmpdir(), `gatehouse-${randomUUID()}`);
        this.handle = await open(path, 'wx+', 0o600);
        await unlink(path);
      }
      await this.handle.appendFile(chunk);
      this.size += chunk.length;
    } catch {
      this.close();
    }
  }

  /** Nothing once the copy has gone. */
  async read(position: number, length: number): Promise<Uint8Array | undefined> {
    const chunk = Buffer.allocUnsafe(length);
    const read = this.isBroken ? undefined : await this.handle?.read(chunk, 0, length, position).catch(() => undefined);
    return read?.bytesRead === length ? chunk : undefined;
  }

  close(): void {
    this.isBroken = true;
    this.handle?.close().catch(() => undefined);
  }
}

/** NATS keeps every block that is read in memory for some seconds, so a file that was just stored is read from here. */
export const localCopies = new LRUCache<string, LocalCopy>({
  max: MAX_FILES,
  maxSize: MAX_BYTES,
  sizeCalculation: ({ size }) => size + 1,
  ttl: KEEP_MS,
  ttlAutopurge: true,
  dispose: (copy) => copy.close(),
});
