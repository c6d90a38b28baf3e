import { historyOf, tokensOf } from '@gatehouse/agents';
import type { Bus } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import {
  type Agent,
  AgentFailure,
  type Delta,
  type Entry,
  messageOf,
  type Turn,
  type UserEntry,
} from '@gatehouse/core';
import type { ClaimedTurn, Question, Store, TurnEnding } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';

const MAX_TAKEOVERS = 5;
const INTERRUPTED = new Error('The turn was interrupted');
const HANDED_OVER = new Error('The turn passes to another runner');

export interface RunnerTools {
  agent: Agent;
  bot: Bot;
  store: Store;
  bus: Bus;
  log: Logger;
}

type Outcome = Pick<TurnEnding, 'state' | 'reply' | 'failure'>;

function entryOf({ text, context, sender, inGroup }: Question): UserEntry {
  return { role: 'user', text: context ? `${context}\n\n${text}` : text, speaker: inGroup ? sender.name : undefined };
}

/** One attempt at one turn. */
export class TurnRun {
  private readonly control = new AbortController();
  private readonly transcript: Entry[];
  private readonly merged: string[] = [];
  private readonly usage = { inputTokens: 0, outputTokens: 0 };

  constructor(
    private readonly tools: RunnerTools,
    readonly claimed: ClaimedTurn,
    /** By `performance.now()`, no later than the claim was last renewed. */
    public claimedAt: number,
  ) {
    this.transcript = claimed.transcript ?? [entryOf(claimed.question)];
    for (const steer of claimed.steers ?? []) {
      this.transcript.push(entryOf(steer));
      this.merged.push(steer.id);
    }
    if (claimed.interrupted) this.interrupt();
  }

  interrupt(): void {
    this.control.abort(INTERRUPTED);
  }

  handOver(): void {
    this.control.abort(HANDED_OVER);
  }

  async run(): Promise<void> {
    const outcome = await this.answer();
    if (outcome) await this.finish(outcome);
    else await this.tools.store.turns.release(this.claimed);
  }

  /** Nothing when the turn is another runner's to finish. */
  private async answer(): Promise<Outcome | undefined> {
    const { limits, notices } = this.tools.bot.agent;
    const overtime = () => this.control.abort(new AgentFailure(`the turn ran for more than ${limits.turnSeconds} s`));
    const timer = setTimeout(overtime, limits.turnSeconds * 1000);
    try {
      if (this.claimed.takeovers > MAX_TAKEOVERS) throw new AgentFailure('every runner that took this turn died');
      const { text, truncated } = await this.tools.agent.run(this.turn());
      return { state: 'answered', reply: truncated ? `${text}\n\n${notices.truncated}` : text };
    } catch (error) {
      if (error === HANDED_OVER) return undefined;
      if (error === INTERRUPTED) return { state: 'cancelled', reply: notices.interrupted };
      return { state: 'failed', reply: notices.failed, failure: this.logFailure(error) };
    } finally {
      clearTimeout(timer);
    }
  }

  private turn(): Turn {
    const { id, attempt, connection, threadId, question, history } = this.claimed;
    const progress = question.caller?.live ? this.tools.bus.progressOf(id) : undefined;
    let index = 0;
    return {
      identity: {
        person: { id: question.sender.id, name: question.sender.name },
        groups: [],
        connection,
        thread: threadId,
      },
      params: question.caller?.params,
      history: historyOf(history ?? [], this.tools.bot.agent.limits.historyTokens),
      transcript: this.transcript,
      usage: this.usage,
      signal: this.control.signal,
      emit: (delta: Delta) => progress?.send({ type: 'delta', attempt, index: index++, delta }),
    };
  }

  /** Gives the cause in words that are safe to store and show. */
  private logFailure(error: unknown): string {
    const known = error instanceof AgentFailure;
    const failure = known ? error.message : 'an internal error';
    const detail = known ? error.details.detail : ((error as Error).stack ?? messageOf(error));
    this.tools.log.error(
      { turn: this.claimed.id, connection: this.claimed.connection, detail },
      `A turn failed: ${failure}`,
    );
    return failure;
  }

  private async finish(outcome: Outcome): Promise<void> {
    const { store, bus } = this.tools;
    const { id, attempt, connection, threadId, replyTo, question } = this.claimed;
    const { transcript, merged } = this;
    await store.turns.finish({
      id,
      attempt,
      ...outcome,
      ...this.usage,
      transcript,
      // A question that made the model fail would make every later turn fail too.
      historyTokens: outcome.state === 'failed' ? 0 : tokensOf(transcript),
      merged,
      delivery: question.caller ? undefined : { connection, address: replyTo },
    });
    if (question.caller) for (const each of [id, ...merged]) bus.progressOf(each).send({ type: 'settled' });
    else bus.wakeEgress(connection, threadId);
  }
}
