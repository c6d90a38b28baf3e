import { pause } from './time.js';

/** Runs a task again and again, each run after the last has ended. Rejects with what the task throws. */
export async function repeat(everyMs: number, run: () => unknown, signal: AbortSignal): Promise<void> {
  for (await pause(everyMs, signal); !signal.aborted; await pause(everyMs, signal)) await run();
}

/** `Intake.every` for one `listen`. `fail` hears what a task throws. */
export function tasksUntil(signal: AbortSignal, fail: (error: unknown) => void, onNamed?: (task: string) => void) {
  return (task: string, everyMs: number, run: () => unknown): (() => void) => {
    const stopped = new AbortController();
    onNamed?.(task);
    repeat(everyMs, run, AbortSignal.any([signal, stopped.signal])).catch(fail);
    return () => stopped.abort();
  };
}
