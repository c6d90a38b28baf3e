import { tokensOf } from '@gatehouse/agents';
import { ruleFor } from '@gatehouse/approvals';
import { AgentFailure, type Answer, BETWEEN_STEPS, messageOf, type NoticeName, saidIn } from '@gatehouse/core';
import { type Approval, type ClaimedTurn, noticeTo, type TurnProgress, type TurnStop } from '@gatehouse/store';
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
  ) {}

  answered({ truncated }: Answer): Promise<void> {
    const said = saidIn(this.progress.transcript);
    const text = truncated ? said + BETWEEN_STEPS + this.tools.bot.agent.notices.truncated : said;
    return this.store({ state: 'answered', text });
  }

  stoppedBy(cause: unknown): Promise<void> {
    if (cause instanceof HandedOver) return this.tools.store.turns.release(this.claimed);
    if (cause instanceof AwaitsApproval) return this.awaitApproval(cause);
    if (cause instanceof Cancelled) return this.cutShort('cancelled', cause.notice);
    return this.cutShort('failed', 'failed', this.logFailure(cause));
  }

  private awaitApproval({ drafts, holdsThread }: AwaitsApproval): Promise<void> {
    const { bot } = this.tools;
    const { transcript } = this.progress;
    if (holdsThread) return this.store({ state: 'waiting', text: saidIn(transcript), drafts });
    const texts = drafts.map(({ tool }) => ruleFor(bot, tool).waitingText ?? bot.agent.notices.waiting);
    transcript.push({ role: 'assistant', text: [...new Set(texts)].join(BETWEEN_STEPS) });
    return this.store({ state: 'answered', text: saidIn(transcript), notice: 'waiting', drafts });
  }

  private async cutShort(state: 'cancelled' | 'failed', notice: NoticeName, failure?: string): Promise<void> {
    const { store, desk, bot } = this.tools;
    new Step(this.progress.transcript).closeOpenCalls();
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
    return this.store({ state, text: bot.agent.notices[notice], notice, failure });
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

  private async store({ state, failure, text, notice, drafts }: Outcome): Promise<void> {
    const { store, bus, desk } = this.tools;
    const { id, connection, threadId, replyTo, question } = this.claimed;
    const { transcript, merged } = this.progress;

    const deliveries = drafts?.flatMap((draft) => desk.prompts.asking(draft)) ?? [];
    if (!question.caller && state !== 'waiting') {
      const to = { connection, threadId, address: replyTo };
      deliveries.unshift(notice ? noticeTo(to, { name: notice, text }) : { ...to, kind: 'reply', text });
    }
    // A question that made the model fail would make every later turn fail too. What tools did is never forgotten.
    const isHistory = state === 'failed' ? transcript.some(({ role }) => role === 'tool') : state !== 'waiting';
    const historyTokens = isHistory ? tokensOf(transcript) : 0;
    const reply = question.caller ? text : undefined;
    await store.turns.stop({ ...this.progress, state, failure, historyTokens, reply, deliveries, approvals: drafts });

    for (const delivery of deliveries) bus.wakeEgress(delivery.connection, delivery.threadId);
    if (question.caller) for (const each of [id, ...merged]) bus.progressOf(each).send({ type: 'settled' });
    if (drafts?.length) bus.requestsChanged.send(true);
  }
}
