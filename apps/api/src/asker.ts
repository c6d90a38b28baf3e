import { randomUUID } from 'node:crypto';
import { Bus } from '@gatehouse/bus';
import { Bot } from '@gatehouse/config';
import { envelopeOf, type JsonObject, pause } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { type Fate, Store } from '@gatehouse/store';
import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { LiveText, type Watcher } from './live-text.js';

const STORE_PATIENCE_MS = 10_000;
const REREAD_EVERY_MS = 1000;

export interface Ask {
  connection: string;
  thread: string;
  userId: string;
  text: string;
  params?: JsonObject;
  /** Aborts when nobody waits any more. The turn runs on, and its answer joins the thread's history. */
  gone: AbortSignal;
  /** Gets the answer as it grows. Its text deltas add up to the whole answer. */
  watcher?: Watcher;
  onStored?: () => void;
}

/** A turn that ended with a notice. `cause` is for staff. */
export class Unanswered extends Refused {
  constructor(
    status: number,
    notice: string,
    override readonly cause?: string,
  ) {
    super(status, notice);
  }
}

/** Sends a message down the same path as any platform's, and waits for its answer. */
@Injectable()
export class Asker implements BeforeApplicationShutdown {
  private readonly wakeAll = new Set<() => void>();
  private isClosing = false;

  constructor(
    private readonly bot: Bot,
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  /** Gives the answer, or throws a `Refused` that says why there is none. */
  async ask({ connection, thread, userId, text, params, gone, watcher, onStored }: Ask): Promise<string> {
    const envelope = envelopeOf(
      connection,
      {
        kind: 'message',
        platformId: randomUUID(),
        thread: { key: thread, isGroup: false },
        sender: { id: userId, name: userId },
        replyTo: {},
        text,
        addressed: true,
      },
      { live: watcher !== undefined, params },
    );
    const live = watcher && new LiveText(watcher);
    let news = new AbortController();
    const wake = () => news.abort();
    const stopListening = this.bus
      .progressOf(envelope.id)
      .listen((signal) => (signal.type === 'delta' ? live?.hear(signal) : wake()));
    this.wakeAll.add(wake);
    try {
      await this.bus.publish([envelope], STORE_PATIENCE_MS);
      onStored?.();
      for (;;) {
        // Signals may be dropped, so silence leads to a look as well.
        await pause(REREAD_EVERY_MS, news.signal);
        news = new AbortController();
        const answer = this.answerIn(await this.store.messages.fateOf(envelope.id));
        if (answer !== undefined) {
          live?.complete(answer);
          return answer;
        }
        if (gone.aborted || this.isClosing)
          throw new Refused(503, 'The server is stopping. The message is stored, and will be answered in its thread.');
      }
    } finally {
      this.wakeAll.delete(wake);
      stopListening();
    }
  }

  async beforeApplicationShutdown(): Promise<void> {
    this.isClosing = true;
    for (const wake of this.wakeAll) wake();
    for (let waitedMs = 0; this.wakeAll.size > 0 && waitedMs < 2 * REREAD_EVERY_MS; waitedMs += 20) await pause(20);
  }

  private answerIn(fate: Fate | undefined): string | undefined {
    const { notices } = this.bot.agent;
    if (!fate) return undefined;
    if (fate.outcome === 'busy') throw new Unanswered(409, notices.busy);
    if (fate.outcome !== 'accepted') throw new Unanswered(500, notices.failed, 'the message could not be stored');
    if (fate.state === 'cancelled') throw new Unanswered(409, fate.reply ?? '');
    if (fate.state === 'failed') throw new Unanswered(502, fate.reply ?? '', fate.failure);
    return fate.reply;
  }
}

export type { Watcher };
