import type { JsonObject } from '../json.js';
import type { FileReader } from './file.js';
import type { Delta, Identity, ToolSpec, Usage } from './model.js';
import type { RemoteHost } from './remote.js';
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
  tools(): ToolSpec[];
  files: FileReader;
  /**
   * Gives every tool call at the transcript's end its result, takes in steers, and saves the turn.
   * Call it before each step. Let what it throws pass: that is how a turn waits or is stopped.
   */
  checkpoint(): Promise<void>;
  /** For an agent that runs its own tools, elsewhere. */
  remote(): RemoteHost;
}

/** What a turn is stopped with when another attempt will go on with it. */
export class TurnGoesOn extends Error {}

/** The answer is what the assistant says in the transcript. */
export interface Answer {
  truncated?: boolean;
}

export const BETWEEN_STEPS = '\n\n';

export function saidIn(transcript: Entry[]): string {
  return transcript.flatMap(({ role, text }) => (role === 'assistant' && text ? text : [])).join(BETWEEN_STEPS);
}

/** Fails with an `AgentFailure`, or the signal's reason. */
export interface Agent {
  run(turn: Turn): Promise<Answer>;
}
