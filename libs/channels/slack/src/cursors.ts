import { messageOf } from '@gatehouse/core';
import { compareTs } from './address.js';
import type { Client } from './transport.js';

/** The last message that was stored from a thread, or from a channel outside its threads. */
export type Cursor = { channel: string; threadTs?: string; shared?: boolean; ts: string };

type Move = { cursor: Cursor; onlyIfKnown: boolean };

const KEEP_MS = 30 * 24 * 3600_000;
const MAX_OF_A_KIND = 100;

const keyOf = ({ channel, threadTs }: Cursor) => (threadTs ? `thread:${channel}:${threadTs}` : `channel:${channel}`);

export class Cursors {
  private readonly moves = new Map<string, Move>();
  private isHeld = false;
  private isFrozen = false;
  private writing = Promise.resolve();

  constructor(private readonly client: Client) {}

  /** The most recently active. */
  async list(): Promise<Cursor[]> {
    await this.writing;
    const kinds = ['channel:', 'thread:'].map((kind) => this.client.state.list<Cursor>(kind, MAX_OF_A_KIND));
    return (await Promise.all(kinds)).flat().map(([, cursor]) => cursor);
  }

  /** While there is a gap, a live message must not move a cursor past it. */
  hold(): void {
    this.isHeld = true;
  }

  /** After a failed store, the next `listen` must find that message beyond its cursor. */
  freeze(): void {
    this.isFrozen = true;
  }

  release(): void {
    this.isHeld = false;
    this.flush();
  }

  advance(cursor: Cursor, onlyIfKnown = false): void {
    const earlier = this.moves.get(keyOf(cursor));
    this.moves.set(keyOf(cursor), {
      cursor: earlier && compareTs(earlier.cursor.ts, cursor.ts) > 0 ? earlier.cursor : cursor,
      onlyIfKnown: onlyIfKnown && (earlier?.onlyIfKnown ?? true),
    });
    if (!this.isHeld) this.flush();
  }

  /** Nothing waits for this: a cursor that stays behind only means that more is read again. */
  private flush(): void {
    if (this.isFrozen) return;
    for (const move of this.moves.values()) {
      this.writing = this.writing
        .then(() => this.write(move))
        .catch((error: unknown) => this.client.log.debug({ cause: messageOf(error) }, 'Could not note a cursor'));
    }
    this.moves.clear();
  }

  private async write({ cursor, onlyIfKnown }: Move): Promise<void> {
    const { state } = this.client;
    const stored = await state.get<Cursor>(keyOf(cursor));
    const isNews = stored ? compareTs(cursor.ts, stored.ts) > 0 : !onlyIfKnown;
    if (isNews) await state.set(keyOf(cursor), cursor, { keepMs: KEEP_MS });
  }
}
