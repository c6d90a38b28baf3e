import { closeSync, fstatSync, mkdirSync, openSync, readFileSync, renameSync, statSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, pause } from '@gatehouse/core';

const MAX_BYTES = 5 * 1024 * 1024;
const FOLLOW_EVERY_MS = 200;

export const logFileIn = (folder: string, log: string): string => join(folder, `${log}.log`);

const isStillAt = (path: string, fd: number) => statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(fd).ino;

function ifThere<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** A private file that moves to `.1`, and that to `.2`, when it is full. Several processes may write to one. */
export class LogFile {
  private fd?: number;

  constructor(
    private readonly path: string,
    private readonly maxBytes = MAX_BYTES,
  ) {}

  write(line: string): void {
    if (this.fd !== undefined) this.leaveIfDone(this.fd);
    if (this.fd === undefined) {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      this.fd = openSync(this.path, 'a', 0o600);
    }
    writeSync(this.fd, line);
  }

  private leaveIfDone(fd: number): void {
    const { size, nlink } = fstatSync(fd);
    if (size < this.maxBytes && nlink > 0) return;
    // Another process may have moved it already.
    if (isStillAt(this.path, fd)) {
      ifThere(() => renameSync(`${this.path}.1`, `${this.path}.2`));
      ifThere(() => renameSync(this.path, `${this.path}.1`));
    }
    this.fd = undefined;
    closeSync(fd);
  }
}

/** Reads a `LogFile` as it grows and moves. It need not be there yet. */
export class LogFileReader {
  private fd?: number;
  private unfinished = Buffer.alloc(0);

  constructor(private readonly path: string) {}

  /** Call first. */
  recent(count: number): string[] {
    const lines = this.newLines();
    const older = lines.length < count ? ifThere(() => readFileSync(`${this.path}.1`, 'utf8')) : undefined;
    const all = [...(older?.split('\n').filter(Boolean) ?? []), ...lines];
    return all.slice(Math.max(0, all.length - count));
  }

  async follow(take: (lines: string[]) => void, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(FOLLOW_EVERY_MS, signal)) take(this.newLines());
  }

  newLines(): string[] {
    const fd = (this.fd ??= ifThere(() => openSync(this.path, 'r')));
    if (fd === undefined) return [];
    const hasMoved = !isStillAt(this.path, fd);
    // An open file is read on from where the last read ended.
    const bytes = Buffer.concat([this.unfinished, readFileSync(fd)]);
    const end = bytes.lastIndexOf('\n') + 1;
    const lines = bytes.toString('utf8', 0, end).split('\n').filter(Boolean);
    this.unfinished = bytes.subarray(hasMoved ? bytes.length : end);
    if (!hasMoved) return lines;
    this.fd = undefined;
    closeSync(fd);
    return [...lines, ...this.newLines()];
  }
}
