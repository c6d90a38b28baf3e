import { type Intake, messageOf } from '@gatehouse/core';
import { compareTs, tsAt } from './address.js';
import type { Cursor, Cursors } from './cursors.js';
import { messagesAfter } from './history.js';
import type { Inbox } from './inbox.js';
import { type Bot, parseMessage } from './parse.js';
import { type Client, Rejection } from './transport.js';

const LOOK_BACK_MS = 24 * 3600_000;
const RESUME_EVERY_MS = 30_000;

/** Reads what was said while no socket was open. Slack itself gives up on an event after five minutes. */
export class CatchUp {
  private remaining?: Cursor[];
  private gaps = 0;
  private isRunning = false;
  private stopResuming?: () => void;

  constructor(
    private readonly client: Client,
    private readonly intake: Intake,
    private readonly bot: Bot,
    private readonly inbox: Inbox,
    private readonly cursors: Cursors,
  ) {}

  /** Call once a socket is open again, so that nothing falls between the two. */
  begin(): void {
    this.cursors.hold();
    this.gaps++;
    void this.run();
  }

  /** After a failure, such as a rate limit, it goes on later from where it was. */
  private async run(): Promise<void> {
    if (this.isRunning) return;
    this.isRunning = true;
    try {
      while (this.gaps > 0) await this.fillGap();
      this.cursors.release();
      this.stopResuming?.();
      this.stopResuming = undefined;
    } catch (error) {
      if (this.intake.signal.aborted) return;
      this.client.log.warn({ cause: messageOf(error) }, 'Catching up is held up, and will go on');
      this.stopResuming ??= this.intake.every('catch-up', RESUME_EVERY_MS, () => this.run());
    } finally {
      this.isRunning = false;
    }
  }

  private async fillGap(): Promise<void> {
    const remaining = (this.remaining ??= await this.cursors.list());
    for (let cursor = remaining[0]; cursor; cursor = remaining[0]) {
      remaining.push(...(await this.read(cursor)));
      remaining.shift();
    }
    this.remaining = undefined;
    this.gaps--;
  }

  /** Gives the threads that were started with the bot in the gap. */
  private async read(cursor: Cursor): Promise<Cursor[]> {
    const { channel, shared } = cursor;
    const limit = tsAt(Date.now() - LOOK_BACK_MS);
    const oldest = compareTs(cursor.ts, limit) > 0 ? cursor.ts : limit;
    const messages = await messagesAfter(this.client, cursor, oldest, this.intake.signal).catch((error: unknown) => {
      if (!(error instanceof Rejection)) throw error;
      this.client.log.info({ channel, cause: error.message }, 'Cannot catch up with a chat');
      return [];
    });

    const threads: Cursor[] = [];
    for (const message of messages) {
      const event = await this.inbox.take(() => parseMessage(this.bot, { ...message, channel }, shared));
      const isForBot = event?.kind === 'message' && event.addressed === true;
      if (isForBot && message.reply_count) threads.push({ channel, shared, threadTs: message.ts, ts: message.ts });
    }
    return threads;
  }
}
