import { randomBytes } from 'node:crypto';
import { mkdirSync, openSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { flushToDisk, makeFolder, readJson, readText, unlessMissing, writePrivate } from './files.js';
import type { ProcessRecord } from './process-record.js';
import type { Server } from './server.js';

export interface ServerState {
  port: number;
  process: ProcessRecord;
  /** False while it starts or stops. Only a server that was left ready is adopted. */
  ready: boolean;
}

/** What one server keeps in the data folder from one start to the next. */
export class ServerFolder {
  readonly path: string;
  readonly logFile: string;
  private readonly stateFile: string;

  constructor(dataDir: string, server: Server) {
    const name = server.title.toLowerCase();
    this.path = join(dataDir, name);
    // An existing folder keeps its mode: an adopted Postgres may be passing through it.
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    this.logFile = join(makeFolder(join(dataDir, 'logs')), `${name}.log`);
    this.stateFile = join(this.path, 'state.json');
  }

  async password(): Promise<string> {
    const file = join(this.path, 'password');
    const known = readText(file)?.trim();
    if (known) return known;
    const password = randomBytes(24).toString('hex');
    writePrivate(file, password);
    // Postgres remembers it for good, so we must too.
    await flushToDisk(file);
    return password;
  }

  readState(): ServerState | undefined {
    return readJson<ServerState>(this.stateFile);
  }

  writeState(state: ServerState): void {
    writePrivate(this.stateFile, JSON.stringify(state));
  }

  /** Gives the descriptor of an empty log. Only the log before it is kept. */
  openNewLog(): number {
    unlessMissing(() => renameSync(this.logFile, `${this.logFile}.1`));
    return openSync(this.logFile, 'a', 0o600);
  }

  readLog(): string {
    return readText(this.logFile) ?? '';
  }
}
