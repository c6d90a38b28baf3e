import type { JsonObject } from '../json.js';
import type { Role } from '../workspace.js';
import type { FileReader } from './file.js';
import type { AssistantEntry, Entry } from './transcript.js';

/** Who a turn is for. Tools and agents in code are told this. */
export interface Identity {
  /** A linked member has one `id` on every platform. Anyone else has the platform's. */
  person: { id: string; name: string; email?: string; role?: Role };
  workspace: string;
  groups: string[];
  connection: string;
  thread: string;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  input: JsonObject;
}

export type Delta =
  | { type: 'text' | 'reasoning'; text: string }
  /** `id` and `name` come with the first fragment of each index. */
  | { type: 'toolCall'; index: number; id?: string; name?: string; arguments: string }
  /** A tool call that we run. */
  | { type: 'toolRun'; id: string; name: string; state: 'running' | 'done' | 'failed'; detail?: string };

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

export interface ModelRequest {
  instructions?: string;
  /** Oldest first. Every tool call in them has its result. */
  entries: Entry[];
  /** Given when an entry has files. A model's client sends those of user entries as they are. */
  files?: FileReader;
  tools: ToolSpec[];
  identity: Identity;
  /** What a caller of an exposure sent as `params`. */
  params?: JsonObject;
  signal: AbortSignal;
  /** Called for each piece of output as it comes, never with an empty one. */
  onDelta(delta: Delta): void;
}

export interface ModelReply {
  entry: AssistantEntry;
  usage?: Usage;
  /** The model ran into its output limit. */
  truncated?: boolean;
}

/** One call, with no retry and no time limit of its own. It fails with an `AgentFailure`, or the signal's reason. */
export interface Model {
  /** It is given every file, and reads what it likes. Otherwise files are made fit for it. */
  readsFiles?: boolean;
  complete(request: ModelRequest): Promise<ModelReply>;
}

export interface AgentFailureDetails {
  /** The same call may work later. */
  retryable?: boolean;
  retryAfterMs?: number;
  /** It may have had effects that the transcript does not show. */
  midway?: boolean;
  /** The other side's own words. They may hold anything, so they go to the log alone. */
  detail?: string;
}

/** The message is in our own words, such as "the model answered 401", and is safe to store and to show to staff. */
export class AgentFailure extends Error {
  constructor(
    message: string,
    readonly details: AgentFailureDetails = {},
  ) {
    super(message);
  }
}

export const PROVIDERS = ['openai-compatible', 'openai', 'anthropic', 'google', 'ollama'] as const;
export type Provider = (typeof PROVIDERS)[number];

export interface ModelSettings {
  provider: Provider;
  name: string;
  /** The provider's own unless given. */
  baseUrl?: string;
  /** Asked at each call, since the key may be rotated. */
  apiKey(): string | undefined;
  /** Refuses a private address. */
  reachesOnlyPublic?: boolean;
  temperature?: number;
  maxOutputTokens?: number;
}
