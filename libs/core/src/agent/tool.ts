import type { NewFile, ReadableFile } from './file.js';
import type { Identity, ToolSpec } from './model.js';

export interface ToolContext extends Identity {
  /** The same whenever this one call is run again. Pass it to any API that deduplicates. */
  idempotencyKey: string;
  /** Aborts at the tool's time limit, and when its turn is stopped. */
  signal: AbortSignal;
  /** Says what the tool is doing, to those who may see the turn's steps. */
  progress(text: string): void;
  /** Calls staff to the thread. The agent ends this turn, and is then silent there until they hand it back. */
  handoff(reason?: string): void;
  /** The thread's files as far back as the history window reaches, oldest first: people's, and tools'. */
  files: ReadableFile[];
  /** Adds a file to the result, as returning it does. With `send: false` it is for the model and other tools alone. */
  attach(file: NewFile, options?: { send?: boolean }): void;
}

export type CheckedInput = { value: unknown; problem?: undefined } | { problem: string };

/** A tool from any source. The runner adds the time limit, the cap on its result, approvals and checkpoints. */
export interface Tool extends ToolSpec {
  /** Changes when what the tool does may have changed, which voids its open requests. */
  version: string;
  /** May be run again when a crash left its outcome unknown. */
  idempotent: boolean;
  /** In place of `limits.toolSeconds`. */
  timeoutSeconds?: number;
  /** The arguments as `run` takes them, with defaults filled in, or what is wrong with them. */
  check(input: unknown): Promise<CheckedInput>;
  /** Nothing when the tool leaves it to `approvals` in agent.json. */
  needsApproval(input: unknown): Promise<boolean | undefined>;
  /** Gives the text that the model reads. What it throws, the model reads too. */
  run(input: unknown, context: ToolContext): Promise<string>;
}

export interface Toolbox {
  /** By name. A server's tools may change, so ask at each use. */
  tools(): ReadonlyMap<string, Tool>;
  close(): Promise<void>;
}
