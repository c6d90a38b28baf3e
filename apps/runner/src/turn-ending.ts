import { tokensOf } from '@gatehouse/agents';
import { ruleFor } from '@gatehouse/approvals';
import {
  AgentFailure,
  type Answer,
  BETWEEN_STEPS,
  codeSpan,
  noticeOf,
  messageOf,
  type NoticeName,
  saidIn,
} from '@gatehouse/core';
import { fileEndingOf } from '@gatehouse/files';
import { type Approval, type ClaimedTurn, type NewDelivery, type TurnProgress, type TurnStop } from '@gatehouse/store';
import { observer } from '@gatehouse/telemetry';
import { withFileEnding } from './file-deliveries.js';
import type { LiveReply } from './live-reply.js';
import type { RunnerTools } from './runner-tools.js';
import { AwaitsApproval, Cancelled, HandedOver } from './stops.js';
import { Step } from './tool-results.js';

interface Outcome extends Pick<TurnStop, 'state' | 'failure'> {
  text: string;
  /** Absent where the text is the agent's. */
  notice?: NoticeName;
  drafts?: Approval[];
}

/** Stores how an attempt at a turn came out, and wakes whoever waits for that. */
export class TurnEnding {
  constructor(
    private readonly tools: RunnerTools,
    private readonly claimed: ClaimedTurn,
    private readonly progress: TurnProgress,
    private readonly live: LiveReply,
  ) {}

  answered({ truncated }: Answer): Promise<void> {
    const said = saidIn(this.progress.transcript);
    const text = truncated ? said + BETWEEN_STEPS + this.tools.bot.agent.notices.truncated : said;
    return this.store({ state: 'answered', text });
  }

  stoppedBy(cause: unknown): Promise<void> {
    if (cause instanceof HandedOver) {
      this.live.end('pending');
      return this.tools.store.turns.release(this.claimed);
    }
    if (cause instanceof AwaitsApproval) return this.awaitApproval(cause);
    if (cause instanceof Cancelled) return this.cutShort('cancelled', cause.notice);
    // "Send it again" would invite a second refund.
    const hasCalledTools =
      this.progress.transcript.some(({ role }) => role === 'tool') ||
      (cause instanceof AgentFailure && cause.details.midway);
    const notice = this.claimed.question.sender.schedule
      ? 'scheduleFailed'
      : hasCalledTools
        ? 'failedMidway'
        : 'failed';
    return this.cutShort('failed', notice, this.logFailure(cause));
  }

  private awaitApproval({ drafts, holdsThread }: AwaitsApproval): Promise<void> {
    const { bot } = this.tools;
    const { transcript } = this.progress;
    if (holdsThread) return this.store({ state: 'waiting', text: saidIn(transcript), drafts });
    const texts = drafts.map(({ tool }) => ruleFor(bot, tool).waitingText ?? bot.agent.notices.waiting);
    transcript.push({ role: 'assistant', text: [...new Set(texts)].join(BETWEEN_STEPS) });
    return this.store({ state: 'answered', text: saidIn(transcript), notice: 'waiting', drafts });
  }

  private async cutShort(state: 'cancelled' | 'failed', cause: NoticeName, failure?: string): Promise<void> {
    const { store, desk, bot } = this.tools;
    const { transcript } = this.progress;
    new Step(transcript).closeOpenCalls();
    const unfinished = this.live.said.slice(saidIn(transcript).length).trimStart();
    if (state === 'cancelled' && unfinished) transcript.push({ role: 'assistant', text: unfinished });
    const notice = (cause === 'interrupted' && (await store.turns.stopNoticeOf(this.claimed.id))) || cause;
    // Only a turn that was saved before can have requests. A runner that has lost the turn must not void them.
    if (this.claimed.transcript) {
      await store.database.persist(async () => {
        if ((await store.turns.renew([this.claimed])).length === 0) return;
        const requests = await store.approvals.ofTurn(this.claimed.id);
        await desk.close(
          requests.filter(({ holdsThread }) => holdsThread),
          'void',
        );
      });
    }
    const { text } = noticeOf(bot.agent.notices, notice, {
      schedule: codeSpan(this.claimed.question.sender.schedule ?? ''),
    });
    return this.store({ state, text, notice, failure });
  }

  /** Gives the cause in words that are safe to store and show. */
  private logFailure(error: unknown): string {
    const known = error instanceof AgentFailure;
    const failure = known ? error.message : 'an internal error';
    const detail = known ? error.details.detail : ((error as Error).stack ?? messageOf(error));
    const { id: turn, connection } = this.claimed;
    this.tools.log.error({ turn, connection, detail }, `A turn failed: ${failure}`);
    return failure;
  }

  /** What the turn's own thread is sent. A turn that pauses sends what it has said, so that the request follows it. */
  private ownDelivery({ state, text, notice }: Outcome): Pick<TurnStop, 'delivered'> & { own: NewDelivery[] } {
    const { live } = this;
    const { connection, threadId, replyTo: address, question, delivered: before } = this.claimed;
    const isCutShort = state === 'failed' || state === 'cancelled';
    const { draft, card } = live.end(
      isCutShort ? 'error' : state === 'waiting' ? 'pending' : 'complete',
      isCutShort && !live.said ? text : undefined,
    );
    if (question.caller) return { own: [] };

    // What people have watched grow is not taken away from them.
    const seen = isCutShort && live.hasShownText ? live.unsent(live.said).trimEnd() : '';
    const unsent = isCutShort ? (seen && seen + BETWEEN_STEPS) + text : live.unsent(text);
    const delivered = state === 'waiting' ? { length: text.length, pauses: (before?.pauses ?? 0) + 1 } : undefined;
    if (!unsent && !draft) return { own: [], delivered };
    const content = { connection, threadId, address, text: unsent };
    const details = draft || card ? { draft, card } : undefined;
    return {
      own: [
        notice
          ? { ...content, kind: 'notice', details: { ...details, notice } }
          : { ...content, kind: 'reply', details },
      ],
      delivered,
    };
  }

  private async store({ state, failure, text, notice, drafts }: Outcome): Promise<void> {
    const { store, bus, desk, bot } = this.tools;
    const { id, question, connection, threadId, replyTo: address } = this.claimed;
    const { transcript, merged } = this.progress;

    const { own, delivered } = this.ownDelivery({ state, text, notice });
    const ending = state === 'answered' ? fileEndingOf(transcript, bot.agent) : undefined;
    const toThread = ending && !question.caller ? withFileEnding(own, ending, { connection, threadId, address }) : own;
    const deliveries = [...toThread, ...(drafts?.flatMap((draft) => desk.prompts.asking(draft)) ?? [])];
    // A question that made the model fail would make every later turn fail too. What tools did is never forgotten.
    const isHistory = state === 'failed' ? transcript.some(({ role }) => role === 'tool') : state !== 'waiting';
    const historyTokens = isHistory ? tokensOf(transcript) : 0;
    const reply = question.caller
      ? [text, ...(ending?.notices ?? []).map((each) => each.text)].filter(Boolean).join(BETWEEN_STEPS)
      : undefined;
    observer?.turnStops(this.claimed, { state, text }, deliveries);
    await store.turns.stop({
      ...this.progress,
      state,
      failure,
      historyTokens,
      reply,
      replyFiles: question.caller ? ending?.files : undefined,
      delivered,
      deliveries,
      approvals: drafts,
    });

    for (const delivery of deliveries) bus.wakeEgress(delivery.connection, delivery.threadId);
    if (question.caller) for (const each of [id, ...merged]) bus.progressOf(each).send({ type: 'settled' });
    if (drafts?.length) bus.requestsChanged.send(true);
  }
}
