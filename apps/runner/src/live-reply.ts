import type { Connection } from '@gatehouse/connections';
import { type Delta, derivedId, type Entry, type TaskCard, type TaskStatus } from '@gatehouse/core';
import type { ClaimedTurn } from '@gatehouse/store';
import type { RunnerTools } from './runner-tools.js';
import { cardOf, THOUGHT_KEPT, titleOf } from './task-card.js';

// A turn that ends sooner is posted once, with no draft.
const FIRST_AFTER_MS = 1000;
const STREAM_EVERY_MS = 1000;
const UNCHANGED_EVERY_MS = 2500;
const MAX_LIVE_CHARACTERS = 100_000;
const VERSIONS_AN_ATTEMPT = 1e6;

/** What a turn has said so far. On a channel that can show it, it goes to egress as snapshots, any of which may be lost. */
export class LiveReply {
  /** All steps' text, with what the model is still writing. */
  said = '';
  private thought?: { text: string; isOpen: boolean };
  private readonly connection?: Connection;
  private timer?: NodeJS.Timeout;
  private last = { content: '', at: 0, count: 0 };

  constructor(
    private readonly tools: RunnerTools,
    private readonly claimed: ClaimedTurn,
    private readonly transcript: Entry[],
  ) {
    const connection = claimed.question.caller ? undefined : tools.desk.connections.get(claimed.connection);
    this.connection = connection?.config.liveReplies ? connection : undefined;
    if (this.isLive) this.timer = setTimeout(() => this.publish(), FIRST_AFTER_MS);
  }

  /** Whether people may have seen some of the text. */
  get hasShownText(): boolean {
    return this.grows && (this.last.count > 0 || this.claimed.attempt > 1);
  }

  hear(delta: Delta): void {
    if (delta.type === 'text') this.said += delta.text;
    if (delta.type === 'reasoning') {
      const thought = (this.thought ??= { text: '', isOpen: true });
      if (thought.isOpen && thought.text.length < THOUGHT_KEPT) thought.text += delta.text;
    } else if (this.thought) {
      this.thought.isOpen = false;
    }
  }

  /** The part of a text that no delivery before a pause holds. */
  unsent(text: string): string {
    return text.slice(this.claimed.delivered?.length ?? 0).trimStart();
  }

  /** Sends no more snapshots. Gives what the delivery needs to take over from them. */
  end(status: TaskStatus, note?: string): { draft?: string; card?: TaskCard } {
    clearTimeout(this.timer);
    // An earlier attempt may have begun a draft.
    const mayHaveDraft = this.isLive && (this.last.count > 0 || this.claimed.attempt > 1);
    return { draft: mayHaveDraft ? this.draftId : undefined, card: this.card(status, note) };
  }

  private get grows(): boolean {
    return this.connection?.channel.stream !== undefined || this.connection?.channel.editEveryMs !== undefined;
  }

  private get isLive(): boolean {
    return this.grows || this.connection?.channel.typing !== undefined;
  }

  private get draftId(): string {
    return derivedId('draft', this.claimed.id, String(this.claimed.delivered?.pauses ?? 0));
  }

  private card(status: TaskStatus, note?: string): TaskCard | undefined {
    if (!this.connection?.channel.cards) return undefined;
    const { question, replyTo, threadId } = this.claimed;
    const { publicUrl } = this.tools.bot.agent;
    const link = publicUrl && `${publicUrl}/open/workspaces/${this.tools.bot.workspace}/channels/${threadId}`;
    const isPublic = this.connection.audienceOf(replyTo) === 'public';
    return cardOf({
      request: question.text,
      transcript: this.transcript,
      thought: this.thought,
      status,
      note,
      isPublic,
      link,
    });
  }

  private publish(): void {
    const { connection, threadId, replyTo: address, question, attempt } = this.claimed;
    const channel = this.connection?.channel;
    const everyMs = channel?.stream?.supports(address)
      ? STREAM_EVERY_MS
      : (channel?.editEveryMs?.(address) ?? UNCHANGED_EVERY_MS);
    this.timer = setTimeout(() => this.publish(), everyMs);

    const text = this.grows ? this.unsent(this.said).slice(0, MAX_LIVE_CHARACTERS).toWellFormed() : '';
    const card = this.card('in_progress');
    const content = `${text.length} ${JSON.stringify(card)}`;
    const now = performance.now();
    if (content === this.last.content && now - this.last.at < UNCHANGED_EVERY_MS) return;
    this.last = { content, at: now, count: this.last.count + 1 };
    const version = attempt * VERSIONS_AN_ATTEMPT + this.last.count;
    this.tools.bus.snapshots.send({
      id: this.draftId,
      version,
      connection,
      threadId,
      address,
      title: titleOf(question.text),
      text,
      card,
    });
  }
}
