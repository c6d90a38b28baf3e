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
import { inDoubt, SEND_START_MS, type Shown } from '@gatehouse/store';
import type { Lane } from '../lane.js';
import { draftsSince, hashOf, keyOfCurrent, settledLength, streamHolds } from './shown-text.js';

// Past this share of a stream's limits, it ends at the next paragraph.
const NEARLY = 0.8;

/** Brings a growing reply one step closer to a snapshot. A step that is skipped or fails costs nothing but delay. */
export class DraftRun {
  private readonly channel: Channel;
  private readonly start: number;
  /** What the growing message should show. */
  private readonly text: string;
  private readonly card?: TaskCard;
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
    this.card = this.can('cards') ? snapshot.card : undefined;
  }

  /** Gives what is shown afterwards. */
  async run(): Promise<Shown> {
    try {
      if (!this.shown.current) await this.type();
      if (this.shown.isUnsure) await this.findLostMessage();
      else if (this.text.trim() || this.card) await this.grow();
    } catch (error) {
      await this.cope(error);
    }
    return this.shown;
  }

  private can(capability: Capability): boolean {
    return this.lane.can(capability) && !this.shown.without?.includes(capability);
  }

  /** Only with room to spare under the rate limits, so that final answers go first. */
  private async mayCall(call: CallKind, capability: Capability): Promise<boolean> {
    this.calling = capability;
    return (
      (await this.lane.hasSpareRoom(this.snapshot.address, call)) && performance.now() - this.claimedAt < SEND_START_MS
    );
  }

  private async type(): Promise<void> {
    const { typing } = this.channel;
    const { address, title } = this.snapshot;
    if (!typing || !this.can('typing') || Date.now() - (this.shown.typedAt ?? 0) < typing.lastsMs / 2) return;
    if (!(await this.mayCall('typing', 'typing'))) return;
    this.shown.typedAt = Date.now();
    await typing.show(address, title).catch((error: unknown) => this.cope(error));
  }

  /** Where the platform cannot be asked, nothing more is posted: a second draft would be worse than none. */
  private async findLostMessage(): Promise<void> {
    if (!this.channel.findSent) return;
    const { id, address: to } = this.snapshot;
    const found = await this.channel.findSent({ to, key: keyOfCurrent(id, this.shown), text: '' }, draftsSince());
    const stream = this.channel.stream && { length: 0, startedAt: 0, isBroken: true };
    this.shown = { ...this.shown, isUnsure: undefined, current: found && { id: found.id, hash: '', stream } };
  }

  private grow(): Promise<void> | undefined {
    const { stream, format } = this.channel;
    const { current } = this.shown;
    if (stream && current?.stream) return this.append(stream, current.id, current.stream);
    if (stream && !current && this.can('stream') && stream.supports(this.snapshot.address))
      return this.startStream(stream);
    return format && this.channel.editEveryMs && this.can('edit') ? this.edit(format) : undefined;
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

  private async append(
    stream: NativeStream,
    id: string,
    open: NonNullable<NonNullable<Shown['current']>['stream']>,
  ): Promise<void> {
    const ready = this.streamable(stream);
    const fullness = Math.max(
      Buffer.byteLength(this.text) / stream.maxBytes,
      (Date.now() - open.startedAt) / stream.maxAgeMs,
    );
    const { breaks, endsInCode } = scanBreaks(ready);
    let cut = fullness > NEARLY ? breaks.findLast((offset) => offset >= open.length) : undefined;
    if (fullness >= 1 && !endsInCode && ready.trim()) cut ??= ready.length;
    const isStuck = !streamHolds(this.shown, this.text) || (fullness >= 1 && cut === undefined);

    const card = hashOf(this.card ?? null) === hashOf(open.card ?? null) ? undefined : this.card;
    const text = ready.slice(open.length, cut);
    if (!(isStuck || cut !== undefined || text || card) || !(await this.mayCall('streamAppend', 'stream'))) return;
    if (isStuck) {
      // It goes on by edits, whether or not the platform still knows the stream.
      this.shown.current = { id, hash: '' };
      await stream.stop({ id }, { text: '' }).catch(() => undefined);
    } else if (cut === undefined) {
      await stream.append({ id }, { text, card, shownCard: open.card });
      const length = open.length + text.length;
      this.shown.current = {
        id,
        hash: hashOf(this.text.slice(0, length)),
        stream: { ...open, length, card: card ?? open.card },
      };
    } else {
      const done = open.card && {
        ...open.card,
        rows: open.card.rows.map((row) => ({
          ...row,
          status: row.status === 'error' ? row.status : ('complete' as const),
        })),
      };
      await stream.stop({ id }, { text, card: done, shownCard: open.card });
      this.settle(cut);
    }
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
      settled: { messages, length, hash: hashOf(this.snapshot.text.slice(0, length)) },
    };
  }

  private async cope(error: unknown): Promise<void> {
    const { lane, calling } = this;
    const failure = error instanceof ChannelFailure ? error : new ChannelFailure('uncertain', messageOf(error));
    const { kind, details } = failure;
    lane.connection.log.debug({ error: failure.message }, 'A live update failed');
    if (kind === 'stopped') await lane.stopTurn(this.snapshot.threadId);
    if (kind === 'retry') return lane.yieldToAnswers(failure);
    if (kind === 'unsupported') lane.remember(failure);
    if (
      calling !== 'typing' &&
      (kind === 'uncertain' || (this.shown.current?.stream && details.capability !== 'cards'))
    ) {
      this.shown = inDoubt(this.shown);
      return;
    }
    const refused = details.capability ?? calling;
    if (refused && kind !== 'uncertain') this.shown.without = [...(this.shown.without ?? []), refused];
  }
}
