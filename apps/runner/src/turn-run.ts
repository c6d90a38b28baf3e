import { historyOf } from '@gatehouse/agents';
import { groupsOf, voterOf } from '@gatehouse/approvals';
import { sessionOf } from '@gatehouse/config';
import {
  pause,
  AgentFailure,
  type Delta,
  type Entry,
  type Identity,
  saidIn,
  type Turn,
  type UserEntry,
} from '@gatehouse/core';
import type { ClaimedTurn, Question, TurnProgress } from '@gatehouse/store';
import { observer } from '@gatehouse/telemetry';
import { CallerFeed } from './caller-feed.js';
import { LiveReply } from './live-reply.js';
import { RemoteTurn } from './remote-turn.js';
import type { RunnerTools } from './runner-tools.js';
import { Cancelled, HandedOver } from './stops.js';
import { Step } from './tool-results.js';
import { ToolStep } from './tool-step.js';
import { TurnEnding } from './turn-ending.js';

const MAX_TAKEOVERS = 5;
const MAX_QUIET_PERIODS = 10;

function entryOf({ text, context, sender, inGroup }: Question): UserEntry {
  return {
    role: 'user',
    text: context ? `${context}\n\n${text}` : text,
    speaker: inGroup ? (sender.user ?? sender).name : undefined,
  };
}

/** One attempt at one turn. */
export class TurnRun {
  /** Ends a model call at once, and asks a tool to stop. */
  private readonly stop = new AbortController();
  private readonly abandon = new AbortController();
  private readonly progress: TurnProgress;
  private readonly transcript: Entry[];
  private readonly history: Entry[];
  private readonly identity: Identity;
  private readonly live: LiveReply;
  private steers: Question[];
  private readonly feed?: CallerFeed;
  private readonly startedAt = performance.now();

  constructor(
    private readonly tools: RunnerTools,
    readonly claimed: ClaimedTurn,
    /** By `performance.now()`, no later than the claim was last renewed. */
    public claimedAt: number,
  ) {
    const { id, attempt, connection, threadId, question, usage } = claimed;
    const { sender } = question;
    this.transcript = claimed.transcript ? [...claimed.transcript] : [entryOf(question)];
    this.history = historyOf(claimed.history ?? [], tools.bot.agent.limits.historyTokens);
    this.progress = { id, attempt, ...usage, transcript: this.transcript, merged: [] };
    this.live = new LiveReply(tools, claimed, this.transcript);
    if (question.caller?.live) this.feed = new CallerFeed(tools.bus.progressOf(id), attempt);
    this.steers = claimed.steers ?? [];
    const groups = groupsOf(tools.bot, voterOf(tools.bot, connection, sender));
    const { user } = sender;
    const person = user
      ? { id: user.id, name: user.name, email: user.email ?? undefined, role: user.role ?? undefined }
      : { id: sender.id, name: sender.name };
    this.identity = { person, workspace: tools.bot.workspace, groups, connection, thread: threadId };
    if (claimed.interrupted) this.interrupt();
  }

  interrupt(): void {
    this.stop.abort(new Cancelled('interrupted'));
  }

  replay(): void {
    this.feed?.replay();
  }

  handOver(): void {
    this.giveUp(new HandedOver());
  }

  run(): Promise<void> {
    return observer?.turn(this.claimed, this.tools.bot.agent.name, () => this.attempt()) ?? this.attempt();
  }

  private async attempt(): Promise<void> {
    const { agent, bot } = this.tools;
    const { turnSeconds } = bot.agent.limits;
    const overtime = () => this.giveUp(new AgentFailure(`the turn ran for more than ${turnSeconds} s`));
    const timer = setTimeout(overtime, turnSeconds * 1000);
    const ending = new TurnEnding(this.tools, this.claimed, this.progress, this.live);
    if (this.claimed.takeovers > MAX_TAKEOVERS) this.giveUp(new AgentFailure('every runner that took this turn died'));
    await agent
      .run(this.turn())
      .finally(() => clearTimeout(timer))
      .finally(() => this.keepReasoning())
      .then(
        (answer) => ending.answered(answer),
        (cause: unknown) => ending.stoppedBy(cause),
      );
  }

  /** It is only for show, so a failure to keep it does not fail the turn. */
  private async keepReasoning(): Promise<void> {
    if (!this.feed?.reasoning || !this.claimed.question.caller?.rereads) return;
    await this.tools.store.webTurns.keepReasoning(this.claimed, this.feed.reasoning).catch(() => undefined);
  }

  private giveUp(reason: Error): void {
    this.stop.abort(reason);
    this.abandon.abort(reason);
  }

  private turn(): Turn {
    const { toolbox } = this.tools;
    const { question } = this.claimed;
    const saidBefore = saidIn(this.transcript);
    if (saidBefore) this.emit({ type: 'text', text: saidBefore });
    return {
      identity: this.identity,
      params: question.caller?.params,
      history: this.history,
      transcript: this.transcript,
      usage: this.progress,
      signal: this.stop.signal,
      emit: this.emit,
      tools: () => (question.caller?.summarises ? [] : [...toolbox.tools().values()]),
      files: this.tools.turnFiles.files,
      checkpoint: () => this.checkpoint(),
      remote: () => new RemoteTurn(this.tools, this.claimed, () => this.save()),
    };
  }

  private readonly emit = (delta: Delta): void => {
    this.live.hear(delta);
    this.feed?.send(delta);
  };

  /** An interrupted turn still takes in its files: the message that interrupts it is often about them. */
  private async takeInFiles(entry: UserEntry, { id, attachments }: Question): Promise<void> {
    const { turnFiles, bot } = this.tools;
    await turnFiles.takeIn(entry, id, attachments ?? [], {
      connection: this.claimed.connection,
      mayTranscribe: bot.agent.transcription !== undefined,
      endsAt: this.startedAt + bot.agent.limits.turnSeconds * 1000,
      stop: this.stop.signal,
      abandon: this.abandon.signal,
    });
  }

  private async checkpoint(): Promise<void> {
    const { question } = this.claimed;
    const first = this.transcript[0] as UserEntry;
    if (question.attachments && !first.files) {
      await this.takeInFiles(first, question);
      await this.save();
    }
    this.stop.signal.throwIfAborted();
    const step = new Step(this.transcript);
    if (step.calls.length > 0) await this.settle(step);
    const { policy, quietFor } = sessionOf(this.tools.bot, this.claimed.connection);
    // What is collected joins a turn only as it begins. What comes later is the next turn.
    if (policy === 'collect' && step.position >= 0) return;
    if (policy === 'collect' && quietFor && !question.sender.schedule) await this.awaitQuiet(quietFor);
    // The next save marks them as merged. Until then they wait as turns, so that a crash loses none.
    for (const steer of this.steers.splice(0)) {
      const entry = entryOf(steer);
      if (steer.attachments) await this.takeInFiles(entry, steer);
      this.transcript.push(entry);
      this.progress.merged.push(steer.id);
      observer?.tracing?.link(steer.trace);
    }
  }

  /** Until the person has written nothing for this long, or has kept on for too long. */
  private async awaitQuiet(quietMs: number): Promise<void> {
    const deadline = performance.now() + MAX_QUIET_PERIODS * quietMs;
    let newest = this.steers.at(-1) ?? this.claimed.question;
    while (newest.ageMs < quietMs && performance.now() < deadline) {
      await pause(quietMs - newest.ageMs, this.stop.signal);
      await this.save();
      const latest = this.steers.at(-1);
      if (!latest || latest.id === newest.id) return;
      newest = latest;
    }
  }

  private async settle(step: Step): Promise<void> {
    const { desk, toolbox, store, bot, log } = this.tools;
    const { id, connection, threadId, question, replyTo } = this.claimed;
    const isResumed = step.position < (this.claimed.transcript?.length ?? 0);
    // Read after the claim and not with it, so that a decision either shows here or nudges the turn again.
    const requests = isResumed ? await store.database.persist(() => store.approvals.ofTurn(id)) : [];
    const { toolSeconds: seconds, toolResultCharacters: characters } = bot.agent.limits;
    let hasSaved = false;
    const host = {
      turnId: id,
      requester: { connection, threadId, sender: question.sender, address: question.caller ? undefined : replyTo },
      identity: this.identity,
      limits: { seconds, characters, stop: this.stop.signal, abandon: this.abandon.signal },
      desk,
      toolbox,
      turnFiles: this.tools.turnFiles,
      entries: () => [...this.history, ...this.transcript],
      log,
      emit: this.emit,
      save: () => {
        hasSaved = true;
        return this.save();
      },
    };
    await new ToolStep(host, step).settle(requests);
    if (!hasSaved) await this.save();
  }

  private async save(): Promise<void> {
    const news = await this.tools.store.turns.checkpoint(this.progress);
    if (!news) this.handOver();
    else if (news.interrupted) this.interrupt();
    this.stop.signal.throwIfAborted();
    this.steers = news?.steers?.filter(({ id }) => !this.progress.merged.includes(id)) ?? [];
  }
}
