export type FailureKind =
  /** The call had no effect, and may work later: a rate limit, or a connection that never opened. */
  | 'retry'
  /** The call may have taken effect: a time-out, a broken connection or a 5xx. */
  | 'uncertain'
  /** The platform will never take this message, or never in this thread. */
  | 'rejected'
  /** The platform refuses the connection's credentials or set-up. Only an operator can mend it. */
  | 'credentials';

export interface FailureDetails {
  retryAfterMs?: number;
  /** The wait applies to every thread of the connection. */
  wholeConnection?: boolean;
  /** No answer came at all. */
  timedOut?: boolean;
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
