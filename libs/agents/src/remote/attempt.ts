import type { AgentConfig } from '@gatehouse/config';
import {
  AgentFailure,
  type Answer,
  BETWEEN_STEPS,
  derivedId,
  type JsonObject,
  type Log,
  type RemoteHost,
  saidIn,
  type Turn,
  TurnGoesOn,
  type UserEntry,
} from '@gatehouse/core';
import { untilAborted } from '../user-code.js';
import { ASIDE, unheardIn } from './entries.js';
import { failure, failureOf } from './failures.js';
import type { Pause, Protocol, RunNote } from './protocol.js';
import { Recorder, stepsIn } from './recorder.js';

const CANCEL_MS = 5000;
const MAX_PAUSES = 20;

export interface Remote {
  protocol: Protocol;
  name: string;
  limits: AgentConfig['limits'];
  log: Log;
}

/** Where a conversation stands. It is saved with the turn, and the next turn starts from it. */
type Memo = {
  protocol: string;
  conversation: string;
  place: JsonObject;
  /** The turn that is at work on it. Nothing once that has failed, so that a retry sends its message anew. */
  turn?: string;
  /** Of this turn. */
  runs: number;
  /** The one that has not come to its end. */
  run?: RunNote;
  pauses: Pause[];
};

const isOpenQuestion = (pause: Pause): pause is Pause & { kind: 'question' } =>
  pause.kind === 'question' && pause.answer === undefined;

/** One attempt at a turn with a remote agent. A turn is one run, and one more after each pause for approval. */
export class RemoteAttempt {
  private readonly host: RemoteHost;
  private readonly first: UserEntry;

  constructor(
    private readonly remote: Remote,
    private readonly turn: Turn,
  ) {
    this.host = turn.remote();
    this.first = turn.transcript[0] as UserEntry;
  }

  async run(): Promise<Answer> {
    const { transcript } = this.turn;
    let earlier: Memo | undefined;
    if (this.first.remote?.turn !== this.host.turnId) {
      await this.turn.checkpoint();
      // Files alone are answered by their notices.
      if (transcript.every(({ text }) => !text.trim())) return {};
      earlier = (this.first.remote ?? (await this.host.earlier())) as Memo | undefined;
      this.first.remote = this.begin(earlier?.protocol === this.remote.name ? structuredClone(earlier) : undefined);
    }
    const memo = this.first.remote as Memo;
    try {
      await this.converse(memo);
    } catch (error) {
      if (error instanceof TurnGoesOn) throw error;
      // The agent never heard of this turn, so a question of its own is still open.
      const isUnheard = error instanceof AgentFailure && error.details.retryable && !memo.run?.remoteId;
      memo.turn = undefined;
      if (isUnheard && earlier && !memo.run?.answers.some(({ kind }) => kind === 'approval'))
        this.first.remote = earlier;
      else if (!isUnheard) await this.cancel(memo);
      throw error;
    }
    if (!saidIn(transcript).trim()) throw failure('gave an empty answer');
    return {};
  }

  private begin(earlier?: Memo): Memo {
    const { turnId } = this.host;
    const transcript = this.turn.transcript.filter(({ role }) => role === 'user');
    transcript.forEach((entry, index) => (entry.remoteId = derivedId('remote-message', turnId, String(index))));
    const { conversation = derivedId('conversation', turnId), place = {}, pauses = [], run } = earlier ?? {};
    const memo: Memo = { protocol: this.remote.name, conversation, place, turn: turnId, runs: 0, pauses };
    // A retry's runs and requests must not be taken for those that failed.
    if (this.first.remote && earlier) memo.runs = earlier.runs;

    const question = pauses.find(isOpenQuestion);
    if (question?.isAsked && (question.expiresAt ?? Infinity) > Date.now()) {
      question.answer = transcript.map(({ text }) => text).join(BETWEEN_STEPS);
    } else {
      const dropped = [...pauses, ...(run && !run.remoteId ? [...run.answers, ...run.dropped] : [])];
      this.plan(memo, { answers: [], dropped, followsBreak: run !== undefined || pauses.length > 0 });
    }
    return memo;
  }

  private plan(memo: Memo, note: Omit<RunNote, 'id' | 'from'>): void {
    const { stepsPerTurn } = this.remote.limits;
    if (memo.runs >= stepsPerTurn) throw failure(`paused more than ${stepsPerTurn} times in one turn`);
    const id = derivedId('remote-run', this.host.turnId, String(memo.runs++));
    memo.run = { ...note, id, from: stepsIn(this.turn.transcript).length };
    memo.pauses = [];
  }

  private async converse(memo: Memo): Promise<void> {
    for (;;) {
      this.turn.signal.throwIfAborted();
      if (memo.run) {
        memo.pauses = await this.follow(memo, memo.run);
        memo.run = undefined;
      }
      if (memo.pauses.length === 0) return;

      // Questions come first, so that no approval is left waiting on one.
      const question = memo.pauses.find(isOpenQuestion);
      if (question) {
        question.isAsked = true;
        if (!saidIn(this.turn.transcript).includes(question.text)) this.say(question.text, `question:${question.id}`);
        return;
      }
      await this.decide(memo);
      this.plan(memo, { answers: memo.pauses, dropped: [] });
    }
  }

  private async decide({ pauses, runs }: Memo): Promise<void> {
    const approvals = pauses.filter((pause) => pause.kind === 'approval');
    if (approvals.length === 0) return;
    const requests = approvals.map(({ tool, input, expiresAt }, index) => ({
      key: `${runs}.${index}`,
      tool,
      input,
      expiresAt,
    }));
    const verdicts = await this.host.decide(requests, (text) => this.say(text, ASIDE));
    approvals.forEach((pause, index) => Object.assign(pause, verdicts[index]));
  }

  private say(text: string, remoteId: string): void {
    const { transcript, emit } = this.turn;
    emit({ type: 'text', text: (saidIn(transcript) && BETWEEN_STEPS) + text });
    transcript.push({ role: 'assistant', text, remoteId });
  }

  private async follow({ conversation, place }: Memo, note: RunNote): Promise<Pause[]> {
    const { protocol, limits } = this.remote;
    const { identity, params, history, transcript, usage } = this.turn;
    const out = new Recorder(this.turn, note.from, limits.toolResultCharacters);
    const isTakenOver = note.isSent === true;
    if (!isTakenOver) {
      for (const pause of note.answers)
        if (pause.kind === 'approval' && pause.approved && pause.callId) out.running(pause.callId);
      note.isSent = true;
      await this.host.save();
    }

    const ended = new AbortController();
    const signal = AbortSignal.any([this.turn.signal, ended.signal]);
    const stall = setTimeout(
      () => ended.abort(failure(`was silent for ${limits.stallSeconds} s`)),
      limits.stallSeconds * 1000,
    );
    const following = protocol.follow({
      note,
      isTakenOver,
      conversation,
      place,
      caller: { ...identity, params },
      message: unheardIn(history, transcript),
      out,
      usage,
      signal,
      heard() {
        signal.throwIfAborted();
        stall.refresh();
      },
      save: () => this.host.save(),
    });
    try {
      const pauses = await untilAborted(signal, following);
      if (pauses.length > MAX_PAUSES) throw failure(`asked for more than ${MAX_PAUSES} things at once`);
      for (const pause of note.answers)
        if (pause.kind === 'approval' && !pause.approved && pause.callId) out.refused(pause.callId);
      out.close(pauses.length > 0);
      return pauses;
    } catch (error) {
      this.turn.signal.throwIfAborted();
      const cause = failureOf(ended.signal.reason ?? error);
      // The agent may have forgotten them, and would then refuse every later run too.
      if (!cause.details.retryable) note.dropped = [];
      cause.details.midway ||= note.answers.some((pause) => pause.kind === 'approval' && pause.approved);
      throw cause;
    } finally {
      clearTimeout(stall);
      ended.abort();
    }
  }

  private async cancel({ conversation, place, run: note }: Memo): Promise<void> {
    const signal = AbortSignal.timeout(CANCEL_MS);
    try {
      await this.remote.protocol.cancel?.({ conversation, place, note, signal });
    } catch (error) {
      const { message, details } = failureOf(error);
      this.remote.log.warn(
        { turn: this.host.turnId, error: message, detail: details.detail },
        'A remote run may not have stopped',
      );
    }
  }
}
