import { relative } from 'node:path';
import { FaultyBot } from '@gatehouse/config';
import { messageOf } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';

/** The default export of a TypeScript file of the bot's, with no build step. Throws a `FaultyBot`. */
export async function importDefault(folder: string, path: string): Promise<unknown> {
  const { createJiti } = await import('jiti');
  // Node strips types itself. jiti compiles what Node refuses: enums, imports with no extension, CommonJS folders.
  const jiti = createJiti(path, { tryNative: true, fsCache: false, interopDefault: false });
  try {
    return (await jiti.import<{ default?: unknown }>(path)).default;
  } catch (error) {
    const problem = `This file does not load: ${redact(messageOf(error)).replace(/\s+/g, ' ').trim()}`;
    throw new FaultyBot([{ file: relative(folder, path), problem, fix: '(Mend it, or install what it imports.)' }]);
  }
}

/** Stops waiting for code that ignores its signal. */
export function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = () => reject(signal.reason as Error);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}
