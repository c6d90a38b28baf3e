import { ChannelFailure, type HttpResponse, type InboundMessage, type Log } from '@gatehouse/core';
import { type Api, msUntilReset } from '../transport.js';

const SHARE_KEPT_FOR_REPLIES = 0.1;

/** One run of catching up. */
export interface Run {
  since: number;
  signal: AbortSignal;
  log: Log;
  warnOnce(message: string): void;
  parse(kind: string, payload: unknown): InboundMessage | undefined;
  /** Loads and stores a message, unless an earlier run of this process has. */
  take(key: string, load: () => Promise<InboundMessage | undefined>): Promise<void>;
}

/** A GET that gives up when the hourly budget runs low. */
export async function getSparingly(api: Api, path: string, { signal }: Run): Promise<HttpResponse> {
  const response = await api('GET', path, { signal });
  const { headers } = response;
  if (Number(headers['x-ratelimit-remaining']) < Number(headers['x-ratelimit-limit']) * SHARE_KEPT_FOR_REPLIES) {
    throw new ChannelFailure('retry', "What is left of GitHub's hourly budget is kept for replies.", {
      retryAfterMs: msUntilReset(headers),
    });
  }
  return response;
}
