import type { Json, JsonObject, Usage } from '@gatehouse/core';
import type { Recorder } from './recorder.js';

/** The tool's name for a request that names none. */
export const UNNAMED = 'remote';

/** Why an agent has stopped to wait. */
export type Pause = {
  /** The agent's own. */
  id: string;
  /** The tool call that waits. */
  callId?: string;
  expiresAt?: number;
  /** What the protocol needs to shape its answer. */
  form?: string;
} & (
  | { kind: 'question'; text: string; isAsked?: boolean; answer?: string }
  | { kind: 'approval'; tool: string; input: Json; approved?: boolean; reason?: string }
);

/** What is stored of one run, so that a successor can take it up. */
export type RunNote = {
  /** Ours, and the same in every attempt. */
  id: string;
  /** How many of the transcript's assistant entries came before it. */
  from: number;
  /** The pauses that it answers. With none, it carries a new message. */
  answers: Pause[];
  /** The pauses that an earlier turn left unanswered. */
  dropped: Pause[];
  /** The last turn ended in the middle of its work. */
  followsBreak?: boolean;
  /** Set before it is sent. */
  isSent?: boolean;
  remoteId?: string;
};

export interface Run<Place> {
  note: RunNote;
  /** An earlier attempt may have sent it. */
  isTakenOver: boolean;
  /** Our id for the conversation. It changes when the thread starts afresh. */
  conversation: string;
  /** What the protocol keeps from one run to the next. */
  place: Partial<Place>;
  /** Who the run is for. */
  caller: JsonObject;
  /** For an agent that keeps the history: what it has not heard yet. */
  message: string;
  out: Recorder;
  usage: Usage;
  signal: AbortSignal;
  /** Puts off the stall limit. */
  heard(): void;
  save(): Promise<void>;
}

export interface Protocol<Place = object> {
  /** Sends the run, or rejoins it, and follows it until it ends or pauses. */
  follow(run: Run<Place>): Promise<Pause[]>;
  /** Stops a run, or the wait of one that has paused. The connection has been dropped already. */
  cancel?(run: Pick<Run<Place>, 'conversation' | 'place' | 'signal'> & { note?: RunNote }): Promise<void>;
  /** Says what was found, and starts no run. */
  probe(signal: AbortSignal): Promise<string>;
}
