import type { JsonObject } from '../json.js';
import type { Delta, Identity, Usage } from './model.js';
import type { Entry } from './transcript.js';

/** One turn, as an agent sees it. */
export interface Turn {
  identity: Identity;
  params?: JsonObject;
  /** The thread's earlier turns, oldest first, as far back as the window reaches. */
  history: Entry[];
  /** This turn so far, from its question on. The agent appends to it. */
  transcript: Entry[];
  /** The agent adds to it. */
  usage: Usage;
  /** Aborts when the turn is interrupted, runs out of time, or passes to another runner. */
  signal: AbortSignal;
  emit: (delta: Delta) => void;
}

export interface Answer {
  text: string;
  truncated?: boolean;
}

/** Fails with an `AgentFailure`, or the signal's reason. */
export interface Agent {
  run(turn: Turn): Promise<Answer>;
}
