import { spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '@gatehouse/core';
import { readText } from './files.js';

const STOP_TIMEOUT_MS = 20_000;

/** A pid alone would also match a later process that was given the same number. */
export interface ProcessId {
  pid: number;
  birth: string;
}

/** Undefined for a process that has ended, even if its parent has not reaped it. */
export function identify(pid: number): ProcessId | undefined {
  const birth = process.platform === 'linux' ? birthFromProc(pid) : birthFromPs(pid);
  return birth ? { pid, birth } : undefined;
}

function birthFromProc(pid: number): string | undefined {
  const stat = readText(`/proc/${pid}/stat`);
  if (!stat) return undefined;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, ticksSinceBoot] = [fields[0], Number(fields[17]), fields[19]];
  // A zombie keeps its ports until its last thread has gone.
  if (state === 'Z' && threads <= 1) return undefined;
  return `${readText('/proc/sys/kernel/random/boot_id')?.trim()}/${ticksSinceBoot}`;
}

function birthFromPs(pid: number): string | undefined {
  const { stdout, error } = spawnSync('/bin/ps', ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)], {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
  });
  if (error) throw error;
  const [state, ...started] = stdout.trim().split(/\s+/);
  return state?.startsWith('Z') ? undefined : started.join(' ');
}

export function isAlive(id: ProcessId): boolean {
  return identify(id.pid)?.birth === id.birth;
}

/** Returns when the process has ended or the signal fires. */
export async function watchProcess(id: ProcessId, everyMs: number, signal?: AbortSignal): Promise<void> {
  while (!signal?.aborted && isAlive(id)) await pause(everyMs, signal);
}

/** All three servers take SIGINT as "save and go now". On SIGTERM, Postgres would wait for its clients. */
export async function stopProcess(id: ProcessId): Promise<void> {
  for (const signal of ['SIGINT', 'SIGKILL']) {
    try {
      if (isAlive(id)) process.kill(id.pid, signal);
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') throw error;
    }
    await watchProcess(id, 10, AbortSignal.timeout(STOP_TIMEOUT_MS));
  }
}

/** A sleep that the signal cuts short without an error. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => undefined);
}
