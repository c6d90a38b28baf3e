import { hash } from 'node:crypto';
import { messageOf, pause } from '@gatehouse/core';
import type { Context } from './descriptor.js';

const SESSION = 'session';
const CURSOR = 'cursor:';
const KEEP_CURSOR_MS = 90 * 86_400_000;
const MAX_CURSORS = 500;
const WRITE_EVERY_MS = 500;

export type Session = {
  /** Absent once Discord has ended the session. */
  id?: string;
  resumeUrl: string;
  /** The highest sequence number whose events are all stored. */
  seq: number;
  botId: string;
  applicationId: string;
  /** What came before the session is still to be read from history. */
  isBehind: boolean;
};

type Note = Session & { owner: string; heardAt: number };

/**
 * How far intake has come: the session, and the last message of each channel. Intake does not wait for these to be
 * written, since older notes only bring events again, which are dropped as repeats.
 */
export class Progress {
  private note?: Note;
  private isNoteWritten = true;
  private readonly cursors = new Map<string, string>();
  private isWriting = false;

  constructor(private readonly context: Context) {}

  get session(): Session | undefined {
    return this.note;
  }

  /** When the last event was stored, on any replica. */
  get heardAt(): number | undefined {
    return this.note?.heardAt;
  }

  /** Takes up what another replica has left. With a session of our own, we can do without Postgres. */
  async load(): Promise<void> {
    const stored = await this.context.state.get<Note>(SESSION).catch((error: unknown) => {
      if (!this.note?.id) throw error;
    });
    if (stored && stored.heardAt > (this.note?.heardAt ?? 0)) this.note = stored;
    if (this.note?.owner !== this.owner()) this.endSession();
  }

  begin(session: Session): void {
    this.note = { ...session, owner: this.owner(), heardAt: Date.now() };
    this.advance({});
  }

  advance(change: Partial<Session>): void {
    if (!this.note) return;
    this.note = { ...this.note, ...change, heardAt: Date.now() };
    this.noteChanged();
  }

  endSession(): void {
    if (!this.note?.id) return;
    this.note = { ...this.note, id: undefined };
    this.noteChanged();
  }

  moveCursor(channelId: string, messageId: string): void {
    this.cursors.set(channelId, messageId);
    void this.keepWriting();
  }

  /** Of the channels that were written in last. */
  async listCursors(): Promise<Map<string, string>> {
    const stored = await this.context.state.list<string>(CURSOR, MAX_CURSORS);
    return new Map([...stored.map(([key, id]) => [key.slice(CURSOR.length), id] as const), ...this.cursors]);
  }

  /** False when it failed. What was not written is kept for the next time. */
  async write(): Promise<boolean> {
    const { state, log } = this.context;
    const { note, isNoteWritten } = this;
    try {
      await Promise.all([
        ...[...this.cursors].map(async ([channelId, messageId]) => {
          await state.set(CURSOR + channelId, messageId, { keepMs: KEEP_CURSOR_MS });
          if (this.cursors.get(channelId) === messageId) this.cursors.delete(channelId);
        }),
        note && !isNoteWritten ? state.set(SESSION, note) : Promise.resolve(),
      ]);
      if (this.note === note) this.isNoteWritten = true;
      return true;
    } catch (error) {
      log.debug({ cause: messageOf(error) }, 'Could not note how far the Discord session has come');
      return false;
    }
  }

  private noteChanged(): void {
    this.isNoteWritten = false;
    void this.keepWriting();
  }

  private async keepWriting(): Promise<void> {
    if (this.isWriting) return;
    this.isWriting = true;
    for (let works = true; works && (!this.isNoteWritten || this.cursors.size > 0); await pause(WRITE_EVERY_MS)) {
      works = await this.write();
    }
    this.isWriting = false;
  }

  /** A session keeps the token and the intents that it began with. */
  private owner(): string {
    const { apiBaseUrl, intents } = this.context.settings;
    return hash('sha256', `${apiBaseUrl} ${intents} ${this.context.credential('botToken')}`).slice(0, 16);
  }
}
