import { randomUUID } from 'node:crypto';
import { Bus } from '@gatehouse/bus';
import { Bot } from '@gatehouse/config';
import { type Attachment, envelopeOf, type JsonObject, labelledSender, pause } from '@gatehouse/core';
import { type FileLink, Files } from '@gatehouse/files';
import { Refused } from '@gatehouse/routes';
import { type Approval, type Fate, Store } from '@gatehouse/store';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LiveText, type Watcher } from './live-text.js';

const STORE_PATIENCE_MS = 10_000;
const REREAD_EVERY_MS = 1000;
const DRAIN_MS = 10_000;

export interface Ask extends Waiting {
  connection: string;
  thread: string;
  userId?: string;
  text: string;
  attachments?: Attachment[];
  params?: JsonObject;
}

export interface Waiting {
  /** Aborts when nobody waits any more. The turn runs on, and its answer joins the thread's history. */
  gone: AbortSignal;
  /** Gets the answer as it grows. Its text deltas add up to the whole answer. */
  watcher?: Watcher;
  onStored?: () => void;
}

export interface Reply {
  text: string;
  files?: FileLink[];
  /** With any, the turn waits for their decisions, and the text is only what it has said so far. */
  pending: Approval[];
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
export class Asker implements OnModuleDestroy {
  private readonly wakeAll = new Set<() => void>();
  private isClosing = false;

  constructor(
    private readonly bot: Bot,
    private readonly bus: Bus,
    private readonly store: Store,
    private readonly files: Files,
  ) {}

  /** Gives the answer, or throws a `Refused` that says why there is none. */
  ask({ connection, thread, userId, text, attachments, params, ...waiting }: Ask): Promise<Reply> {
    const envelope = envelopeOf(
      connection,
      {
        kind: 'message',
        platformId: randomUUID(),
        thread: { key: thread, isGroup: false },
        sender: labelledSender(userId, 'caller'),
        replyTo: {},
        text,
        attachments,
        addressed: true,
      },
      { live: waiting.watcher !== undefined, params },
    );
    return this.follow(envelope.id, waiting, async () => {
      await this.files.keepInline([envelope]);
      await this.bus.publish([envelope], STORE_PATIENCE_MS);
    });
  }

  /** Waits for the rest of a turn that paused for approval, once `decide` has had its say. */
  async resume(turnId: string, waiting: Waiting, decide: () => Promise<unknown>): Promise<Reply> {
    const shown = (await this.store.messages.fateOf(turnId))?.reply;
    return this.follow(turnId, waiting, decide, shown);
  }

  private async follow(
    messageId: string,
    { gone, watcher, onStored }: Waiting,
    start: () => Promise<unknown>,
    shown?: string,
  ): Promise<Reply> {
    const live = watcher && new LiveText(watcher, shown);
    let news = new AbortController();
    const wake = () => news.abort();
    const stopListening = this.bus
      .progressOf(messageId)
      .listen((signal) => (signal.type === 'delta' ? live?.hear(signal) : wake()));
    this.wakeAll.add(wake);
    try {
      await start();
      onStored?.();
      for (;;) {
        // Signals may be dropped, so silence leads to a look as well.
        await pause(REREAD_EVERY_MS, news.signal);
        news = new AbortController();
        const reply = await this.replyIn(await this.store.messages.fateOf(messageId));
        if (reply) {
          live?.complete(reply.text);
          return reply;
        }
        if (gone.aborted || this.isClosing)
          throw new Refused(503, 'The server is stopping. The message is stored, and will be answered in its thread.');
      }
    } finally {
      this.wakeAll.delete(wake);
      stopListening();
    }
  }

  async onModuleDestroy(): Promise<void> {
    await this.whenNobodyWaits(DRAIN_MS);
    this.isClosing = true;
    for (const wake of this.wakeAll) wake();
    await this.whenNobodyWaits(REREAD_EVERY_MS);
  }

  private async whenNobodyWaits(limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (this.wakeAll.size > 0 && performance.now() < deadline) await pause(20);
  }

  private async replyIn(fate: Fate | undefined): Promise<Reply | undefined> {
    if (!fate) return undefined;
    const { notices } = this.bot.agent;
    const { outcome, state, turnId, reply: text = '', failure } = fate;
    if (outcome === 'busy') throw new Unanswered(409, notices.busy);
    if (outcome === 'over_quota') throw new Unanswered(429, notices.overQuota);
    if (outcome === 'held') throw new Unanswered(409, notices.waitingForDecision);
    if (!turnId) throw new Unanswered(500, notices.failed, 'the message could not be stored');
    if (state === 'cancelled') throw new Unanswered(409, text);
    if (state === 'failed') throw new Unanswered(502, text, failure);
    if (state === 'answered') return { text, files: fate.files?.map((file) => this.files.linkTo(file)), pending: [] };
    if (state !== 'waiting') return undefined;
    const pending = (await this.store.approvals.ofTurn(turnId)).filter(
      ({ outcome, holdsThread }) => !outcome && holdsThread,
    );
    return pending.length > 0 ? { text, pending } : undefined;
  }
}

export type { Watcher };
