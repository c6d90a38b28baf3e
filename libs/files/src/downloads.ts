import {
  type Attachment,
  backoffMs,
  type Channel,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  type FileRef,
  pause,
} from '@gatehouse/core';
import { StoreAway, StoreFull } from './bucket.js';
import { type Files, TooLarge } from './files.js';
import { Slots } from './slots.js';

/** About a minute of a platform that keeps failing. */
const MAX_FAILURES = 8;
const LONGEST_BACKOFF_MS = 20_000;

export class NothingToFetch extends Error {}

export interface Patience {
  /** By `performance.now()`. */
  deadline: number;
  /** Ends the download. */
  abandon: AbortSignal;
  /** Lets the attempt that is under way finish, and starts no other. */
  stop: AbortSignal;
}

/** A download has no effect, so one that may have half happened is simply made again. */
function mayPass(error: unknown): boolean {
  if (error instanceof ChannelFailure) return error.kind === 'retry' || error.kind === 'uncertain';
  return !(error instanceof TooLarge || error instanceof StoreFull || error instanceof NothingToFetch);
}

/** One connection's downloads on this runner. Each has slots of its own, so that a slow platform holds up no other. */
export class Downloads {
  private readonly slots: Slots;

  constructor(
    private readonly files: Files,
    private readonly channel: Channel | undefined,
  ) {
    this.slots = new Slots(files.config.limits.concurrentDownloads);
  }

  async fetch(id: string, attachment: Attachment, { deadline, abandon, stop }: Patience): Promise<FileRef> {
    const signal = AbortSignal.any([
      abandon,
      AbortSignal.timeout(Math.max(0, Math.ceil(deadline - performance.now()))),
    ]);
    for (let failures = 0; ;) {
      try {
        return (await this.files.find(id)) ?? (await this.download(id, attachment, signal));
      } catch (error) {
        if (!(error instanceof StoreAway)) failures++;
        const asked = error instanceof ChannelFailure ? error.details.retryAfterMs : undefined;
        const waitMs = asked ?? backoffMs(failures, 500, LONGEST_BACKOFF_MS);
        if (!mayPass(error) || failures >= MAX_FAILURES || performance.now() + waitMs > deadline) throw error;
        await pause(waitMs, stop);
        if (stop.aborted || signal.aborted) throw error;
      }
    }
  }

  private download(id: string, attachment: Attachment, signal: AbortSignal): Promise<FileRef> {
    const { files, channel } = this;
    if ((attachment.size ?? 0) > files.maxBytes) throw new TooLarge('its stated size is past the limit');
    const download = channel?.download?.bind(channel);
    if (!download || attachment.ref === undefined) throw new NothingToFetch('there is nothing to fetch it by');

    return this.slots.run(signal, async () => {
      const attempt = new AbortController();
      const timer = setTimeout(() => attempt.abort(new Error('the download took too long')), FILE_TIMEOUT_MS);
      try {
        return await files.keep(id, attachment, await download(attachment, AbortSignal.any([signal, attempt.signal])));
      } finally {
        clearTimeout(timer);
        // Hangs up on a body that was not read to its end.
        attempt.abort();
      }
    });
  }
}
