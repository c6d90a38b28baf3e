import type { Snapshot } from '@gatehouse/bus';
import {
  type CallKind,
  type Capability,
  type Channel,
  ChannelFailure,
  messageOf,
  type NativeStream,
  renderParts,
  scanBreaks,
  type TaskCard,
  type TextFormat,
} from '@gatehouse/core';
import { inDoubt, type OpenStream, SEND_START_MS, type Shown } from '@gatehouse/store';
import type { Lane } from '../lane.js';
import { stopAsItIs } from './draft-ending.js';
import { draftsSince, hashOf, keyOfCurrent, settledLength, streamHolds } from './shown-text.js';

// Past this share of a stream's limits, it ends at the next paragraph.
const NEARLY = 0.8;
// A stream with its card, a stream without, and edits.
const WAYS_TO_SHOW = 3;

/** The card that stays on a stream whose turn goes on in the next. Nothing in it may go on spinning. */
const atRest = (card: TaskCard): TaskCard => ({
  ...card,
  rows: card.rows.map((row) => (row.status === 'in_progress' ? { ...row, status: 'complete' } : row)),
});

/** Brings a growing reply one step closer to a snapshot. A step that is skipped or fails costs nothing but delay. */
export class DraftRun {
  private readonly channel: Channel;
  private readonly start: number;
  /** What the growing message should show. */
  private readonly text: string;
  private calling?: Capability;

  constructor(
    private readonly lane: Lane,
    private readonly snapshot: Snapshot,
    private shown: Shown,
    private readonly claimedAt: number,
  ) {
    this.channel = lane.connection.channel;
    this.start = settledLength(shown, snapshot.text);
    this.text = snapshot.text.slice(this.start);
  }

  /** Gives what is shown afterwards. */
  async run(): Promise<Shown> {
    if (!this.shown.current) await this.type().catch((error: unknown) => this.cope(error));
    for (let way = 0; way < WAYS_TO_SHOW; way++) {
      try {
        await (this.shown.isUnsure ? this.findLostMessage() : this.grow());
        break;
      } catch (error) {
        if (!(await this.cope(error))) break;
      }
    }
    return this.shown;
  }

  private get card(): TaskCard | undefined {
    return this.can('cards') ? this.snapshot.card : undefined;
  }

  private can(capability: Capability): boolean {
    return this.lane.can(capability) && !this.shown.without?.includes(capability);
  }

  /** Only with room to spare under the rate limits, so that final answers go first. */
  private async mayCall(call: CallKind, capability: Capability): Promise<boolean> {
    this.calling = capability;
    const hasRoom = await this.lane.hasSpareRoom(this.snapshot.address, call);
    return hasRoom && performance.now() - this.claimedAt < SEND_START_MS;
  }

  private async type(): Promise<void> {
    const { typing } = this.channel;
    const { address, title } = this.snapshot;
    if (!typing || !this.can('typing') || Date.now() - (this.shown.typedAt ?? 0) < typing.lastsMs / 2) return;
    if (!(await this.mayCall('typing', 'typing'))) return;
    this.shown.typedAt = Date.now();
    await typing.show(address, title);
  }

  /** Where the platform cannot be asked, nothing more is posted: a second draft would be worse than none. */
  private async findLostMessage(): Promise<void> {
    this.calling = undefined;
    if (!this.channel.findSent) return;
    const { id, address: to } = this.snapshot;
    const found = await this.channel.findSent({ to, key: keyOfCurrent(id, this.shown), text: '' }, draftsSince());
    const stream = this.channel.stream && { length: 0, startedAt: 0, isBroken: true };
    this.shown = { ...this.shown, isUnsure: undefined, current: found && { id: found.id, hash: '', stream } };
  }

  private async grow(): Promise<void> {
    const { stream, format } = this.channel;
    if (!this.text.trim() && !this.card) return;
    if (stream && !this.shown.current && this.can('stream') && stream.supports(this.snapshot.address))
      return this.startStream(stream);
    const { current } = this.shown;
    if (stream && current?.stream) {
      await this.append(stream, current.id, current.stream);
      const wasAbandoned = this.shown.current && !this.shown.current.stream;
      if (!wasAbandoned) return;
    }
    if (format && this.channel.editEveryMs && this.can('edit')) await this.edit(format);
  }

  /** Up to the last whole word, so that no token is split between chunks, and no further than a stream holds. */
  private streamable({ maxBytes }: NativeStream): string {
    const fitting = new TextEncoder().encodeInto(this.text, new Uint8Array(maxBytes)).read;
    let end = fitting;
    while (end > 0 && !/[\s\u3000-\u9fff]/.test(this.text.charAt(end - 1))) end--;
    return this.text.slice(0, end);
  }

  private async startStream(stream: NativeStream): Promise<void> {
    const { card } = this;
    const text = this.streamable(stream);
    if (!(text.trim() || card) || !(await this.mayCall('streamStart', 'stream'))) return;
    const { id } = await stream.start(this.snapshot.address, keyOfCurrent(this.snapshot.id, this.shown), {
      text,
      card,
    });
    this.shown.current = { id, hash: hashOf(text), stream: { length: text.length, startedAt: Date.now(), card } };
  }

  /** Adds to the stream, or ends it: for a new one when it is full, and for edits when it cannot go on. */
  private async append(stream: NativeStream, id: string, open: OpenStream): Promise<void> {
    const ready = this.streamable(stream);
    const fullness = Math.max(
      Buffer.byteLength(this.text) / stream.maxBytes,
      (Date.now() - open.startedAt) / stream.maxAgeMs,
    );
    const { breaks, endsInCode } = scanBreaks(ready);
    let cut = fullness > NEARLY ? breaks.findLast((offset) => offset >= open.length) : undefined;
    if (fullness >= 1 && !endsInCode && ready.trim()) cut ??= ready.length;
    if (!streamHolds(this.shown, this.text) || (fullness >= 1 && cut === undefined)) return this.abandon(stream, id);

    const card = hashOf(this.card ?? null) === hashOf(open.card ?? null) ? undefined : this.card;
    const text = ready.slice(open.length, cut);
    if (!(cut !== undefined || text || card) || !(await this.mayCall('streamAppend', 'stream'))) return;
    if (cut !== undefined) {
      await stream.stop({ id }, { text, card: open.card && this.card && atRest(this.card), shownCard: open.card });
      return this.settle(cut);
    }
    await stream.append({ id }, { text, card, shownCard: open.card });
    const length = open.length + text.length;
    this.shown.current = {
      id,
      hash: hashOf(this.text.slice(0, length)),
      stream: { ...open, length, card: card ?? open.card },
    };
  }

  private async abandon(stream: NativeStream, id: string): Promise<void> {
    if (!(await this.mayCall('streamAppend', 'stream'))) return;
    await stopAsItIs(stream, { id });
    this.shown.current = { id, hash: '' };
  }

  private async edit(format: TextFormat): Promise<void> {
    const { current } = this.shown;
    const parts = renderParts(this.text, format);
    const fitsOne = (offset: number) =>
      offset <= 2 * format.maxLength && renderParts(this.text.slice(0, offset), format).length === 1;
    const cut = parts.length > 1 ? scanBreaks(this.text).breaks.findLast(fitsOne) : undefined;
    // With nowhere to cut, the message shows the growing end, and the final answer puts all in order.
    const text = (cut === undefined ? parts : renderParts(this.text.slice(0, cut), format)).at(-1) ?? '';
    const card = cut === undefined ? this.card : undefined;

    const hash = hashOf([text, card]);
    if (current?.hash !== hash) {
      if (!(text || card) || !(await this.mayCall(current ? 'edit' : 'send', 'edit'))) return;
      const message = {
        to: this.snapshot.address,
        key: keyOfCurrent(this.snapshot.id, this.shown),
        text,
        card,
        about: { kind: 'reply' } as const,
      };
      if (current) await this.channel.edit?.(current, message);
      this.shown.current = { id: (current ?? (await this.channel.send(message))).id, hash };
    }
    if (cut !== undefined) this.settle(cut);
  }

  /** The growing message keeps the text up to here, and the rest goes in a new one. */
  private settle(cut: number): void {
    const length = this.start + cut;
    const messages = (this.shown.settled?.messages ?? 0) + 1;
    this.shown = {
      ...this.shown,
      current: undefined,
      // The end of a message may have ended the sign of typing too.
      typedAt: this.shown.typedAt && 0,
      settled: { messages, length, hash: hashOf(this.snapshot.text.slice(0, length)) },
    };
  }

  /** True after a plain refusal, when the next way of showing the reply can be tried at once. */
  private async cope(error: unknown): Promise<boolean> {
    const { lane, calling } = this;
    const failure = error instanceof ChannelFailure ? error : new ChannelFailure('uncertain', messageOf(error));
    const { kind, details } = failure;
    lane.connection.log.debug({ error: failure.message }, 'A live update failed');
    if (kind === 'retry') {
      lane.yieldToAnswers(failure);
      return false;
    }
    if (kind === 'stopped') await lane.stopTurn(this.snapshot.threadId);
    if (kind === 'unsupported') lane.remember(failure);

    const refused = details.capability ?? calling;
    const hasBrokenStream = refused === 'stream' && this.shown.current?.stream;
    if (kind === 'uncertain' ? calling !== 'typing' : hasBrokenStream) this.shown = inDoubt(this.shown);
    else if (kind !== 'uncertain' && refused) this.shown.without = [...(this.shown.without ?? []), refused];
    return refused !== undefined && (kind === 'rejected' || kind === 'unsupported');
  }
}
