import { awaitsRequester } from '@gatehouse/approvals';
import { randomUUID } from 'node:crypto';
import { Bus } from '@gatehouse/bus';
import { Bot } from '@gatehouse/config';
import {
  type Attachment,
  type Caller,
  type Envelope,
  envelopeOf,
  type JsonObject,
  labelledSender,
  pause,
  type Sender,
} from '@gatehouse/core';
import { type FileLink, Files } from '@gatehouse/files';
import { Refused } from '@gatehouse/routes';
import { type Approval, type Fate, Store } from '@gatehouse/store';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { LiveText, type Watcher } from './live-text.js';

const REREAD_EVERY_MS = 1000;
const DRAIN_MS = 10_000;

export interface Question {
  connection: string;
  thread: string;
  userId?: string;
  /** In place of that label, where the exposure knows who writes. */
  sender?: Sender;
  caller?: Caller;
  text: string;
  attachments?: Attachment[];
  params?: JsonObject;
}

export type Ask = Question & Waiting;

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

function envelopeFor(
  { connection, thread, userId, sender, text, attachments, params, caller }: Question,
  live: boolean,
) {
  return envelopeOf(
    connection,
    {
      kind: 'message',
      platformId: randomUUID(),
      thread: { key: thread, isGroup: false },
      sender: sender ?? labelledSender(userId, 'caller'),
      replyTo: {},
      text,
      attachments,
      addressed: true,
    },
    { live, params, ...caller },
  );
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
  ask(ask: Ask): Promise<Reply> {
    const envelope = envelopeFor(ask, ask.watcher !== undefined);
    return this.follow(envelope.id, ask, () => this.publish(envelope));
  }

  /** Waits only until the message has its place in the thread, and gives its id. `join` brings the answer. */
  async tell(question: Question, gone: AbortSignal): Promise<string> {
    const envelope = envelopeFor(question, true);
    await this.publish(envelope);
    for (let looks = 1; !gone.aborted && !this.isClosing; looks++) {
      await pause(Math.min(looks * 15, REREAD_EVERY_MS));
      const fate = await this.store.messages.fateOf(envelope.id);
      if (!fate) continue;
      this.checkAdmitted(fate);
      break;
    }
    return envelope.id;
  }

  /** Follows a turn that is under way from its first word, on whichever replica it runs. */
  join(turnId: string, waiting: Waiting): Promise<Reply> {
    return this.follow(turnId, { ...waiting, isLate: true }, async () => this.bus.replays.send(turnId));
  }

  /** Waits for the rest of a turn that paused for approval, once `decide` has had its say. */
  async resume(turnId: string, waiting: Waiting, decide: () => Promise<unknown>): Promise<Reply> {
    const shown = (await this.store.messages.fateOf(turnId))?.reply;
    return this.follow(turnId, waiting, decide, shown);
  }

  private async publish(envelope: Envelope): Promise<void> {
    await this.files.keepInline([envelope]);
    await this.bus.publish([envelope]);
  }

  private async follow(
    messageId: string,
    { gone, watcher, onStored, isLate }: Waiting & { isLate?: boolean },
    start: () => Promise<unknown>,
    shown?: string,
  ): Promise<Reply> {
    const live = watcher && new LiveText(watcher, shown);
    let news = new AbortController();
    const wake = () => news.abort();
    const stopListening = this.bus
      .progressOf(messageId)
      .listen((signal) => (signal.type === 'settled' ? wake() : live?.hear(signal)));
    this.wakeAll.add(wake);
    try {
      await start();
      onStored?.();
      // One who comes late may have missed the end as well.
      if (isLate) wake();
      for (let wasStored = isLate; ;) {
        // Signals may be dropped, so silence leads to a look as well.
        await pause(REREAD_EVERY_MS, news.signal);
        news = new AbortController();
        const fate = await this.store.messages.fateOf(messageId);
        if (wasStored && !fate) throw new Unanswered(410, 'The message has been deleted.');
        wasStored = fate !== undefined;
        const reply = await this.replyIn(fate);
        if (reply) {
          live?.complete(reply.text);
          return reply;
        }
        if (live && (live.hasGap || (isLate && !live.hasHeard))) this.bus.replays.send(messageId);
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

  /** Gives the id of the message's turn. */
  private checkAdmitted({ outcome, turnId }: Fate): string {
    const { notices } = this.bot.agent;
    if (outcome === 'busy') throw new Unanswered(409, notices.busy);
    if (outcome === 'over_quota') throw new Unanswered(429, notices.overQuota);
    if (outcome === 'over_budget') throw new Unanswered(429, notices.overBudget);
    if (outcome === 'held') throw new Unanswered(409, notices.waitingForDecision);
    if (!turnId) throw new Unanswered(500, notices.failed, 'the message could not be stored');
    return turnId;
  }

  private async replyIn(fate: Fate | undefined): Promise<Reply | undefined> {
    if (!fate) return undefined;
    const turnId = this.checkAdmitted(fate);
    const { state, reply: text = '', failure } = fate;
    if (state === 'cancelled') throw new Unanswered(409, text);
    if (state === 'failed') throw new Unanswered(502, text, failure);
    if (state === 'answered') return { text, files: fate.files?.map((file) => this.files.linkTo(file)), pending: [] };
    if (state !== 'waiting') return undefined;
    const pending = (await this.store.approvals.ofTurn(turnId)).filter(
      ({ outcome, holdsThread }) => !outcome && holdsThread,
    );
    return pending.length > 0
      ? { text, pending: pending.filter((each) => awaitsRequester(this.bot, each)) }
      : undefined;
  }
}

export type { Watcher };
