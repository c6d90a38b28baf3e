import { pause } from '@gatehouse/core';
import type { Database, Statement } from '../database.js';
import { DIGEST, DIGEST_BATCH, LOCK_CURSOR, NEWEST, NOTE_BACKLOG, WRITERS } from './statements.js';

const WAITS_FOR_WRITERS = 10;

/** Keeps the tables that search, the list of conversations and the charts read. It works in batches, apart from a message's path. */
export class Digest {
  private last: Promise<unknown> = Promise.resolve();
  private next?: Promise<boolean>;

  constructor(private readonly database: Database) {}

  /** Takes in one batch, which begins after this call. True when there may be more. */
  advance(): Promise<boolean> {
    if (!this.next) {
      this.next = this.last.then(() => {
        this.next = undefined;
        return this.takeBatch();
      });
      this.last = this.next.catch(() => undefined);
    }
    return this.next;
  }

  /** Before a read, so that it has what was stored a moment ago. If this fails, the read is only a little behind. */
  async freshen(): Promise<void> {
    await this.advance().catch(() => undefined);
  }

  async noteBacklog(): Promise<void> {
    await this.alone(NOTE_BACKLOG);
  }

  private async takeBatch(): Promise<boolean> {
    const [found] = await this.database.query<{ newest: string; isDue: boolean }>(NEWEST);
    if (!found?.isDue || !(await this.outwaitWriters())) return false;
    const [taken] = await this.alone<{ count: number }>(DIGEST, found.newest);
    return (taken?.count ?? 0) >= DIGEST_BATCH;
  }

  /** Messages commit out of order. Once those who are writing now have ended, none can appear below the newest. */
  private async outwaitWriters(): Promise<boolean> {
    const read = async () => new Set((await this.database.query<{ id: string }>(WRITERS)).map(({ id }) => id));
    let writers = await read();
    for (let waits = 0; writers.size > 0 && waits < WAITS_FOR_WRITERS; waits++) {
      await pause(5);
      const present = await read();
      writers = new Set([...writers].filter((id) => present.has(id)));
    }
    return writers.size === 0;
  }

  private alone<Row>(statement: Statement, ...values: unknown[]): Promise<Row[]> {
    return this.database.transaction(async (query, commit) => {
      const [, rows] = await Promise.all([query(LOCK_CURSOR), query<Row>(statement, ...values), commit()]);
      return rows;
    });
  }
}
