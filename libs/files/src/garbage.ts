import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const COLLECT_EVERY_BYTES = 4 * 1024 ** 2;

let collect: ((options: { type: 'minor' }) => void) | undefined;
let sinceCollection = 0;

/**
 * A file's bytes are copied several times on their way through the NATS client, into buffers outside the heap.
 * Left alone, V8 lets more than 100 MB of those pile up before it collects. A minor collection frees them.
 */
export function countMoved(bytes: number): void {
  sinceCollection += bytes;
  if (sinceCollection < COLLECT_EVERY_BYTES) return;
  sinceCollection = 0;
  if (!collect) {
    setFlagsFromString('--expose-gc');
    collect = runInNewContext('globalThis.gc') as typeof collect;
  }
  collect?.({ type: 'minor' });
}
