// The routes that set cookies, redirect or stream are outside the table. These are their answers.

export interface SignInOptions {
  agentName: string;
  oidc: boolean;
}

export interface SignedIn {
  workspace: string;
  /** A path of this site. */
  next: string;
}

/** In `/console/sign-in?error=`. */
export type SignInError = 'unavailable' | 'failed' | 'not_member' | 'too_many';

/** `ready` opens a stream, and `ended` closes one whose reader is no longer let in. */
export type Change =
  | { kind: 'conversation'; conversation: string }
  | { kind: 'ready' | 'ended' | 'approvals' | 'failed' | 'connections' | 'links' | 'members' | 'tickets' };
