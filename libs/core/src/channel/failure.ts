export type FailureKind =
  /** The call had no effect, and may work later: a rate limit, or a connection that never opened. */
  | 'retry'
  /** The call may have taken effect: a time-out, a broken connection or a 5xx. */
  | 'uncertain'
  /** The platform will never take this message, or never in this thread. */
  | 'rejected'
  /** The platform refuses the connection's credentials or set-up. Only an operator can mend it. */
  | 'credentials'
  /** The platform refuses one capability, named in the details. The call had no effect, and is made again without it. */
  | 'unsupported'
  /** The person pressed the platform's stop button on a growing reply. */
  | 'stopped';

export type Capability = 'stream' | 'cards' | 'edit' | 'typing';

export interface FailureDetails {
  retryAfterMs?: number;
  /** The wait, or the refusal of a capability, applies to every thread of the connection. A refusal then lasts. */
  wholeConnection?: boolean;
  /** No answer came at all. */
  timedOut?: boolean;
  /** The HTTP status, where `fetchFile` got one other than 200. */
  status?: number;
  capability?: Capability;
  /** With `rejected`, of a download: the file is larger than this, the most that the platform hands over. */
  maxBytes?: number;
  /** With `retry`: nothing can be sent until the person writes again. The delivery waits for that, for up to a week. */
  untilTheyWrite?: boolean;
}

/** A channel only classifies. What follows is decided outside it. The message is logged, so it holds no secret. */
export class ChannelFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly details: FailureDetails = {},
  ) {
    super(message);
  }
}

/** For the `catch` of a call that shows nobody a message, and so leaves no doubt about one. */
export function safeToRepeat(error: unknown): never {
  if (!(error instanceof ChannelFailure) || error.kind !== 'uncertain') throw error;
  throw new ChannelFailure('retry', error.message, { retryAfterMs: error.details.retryAfterMs });
}
