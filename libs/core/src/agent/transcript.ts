import type { JsonObject } from '../json.js';
import type { EntryFile, FileFault } from './file.js';

export interface ToolCall {
  id: string;
  name: string;
  /** As the model wrote them, which may not be JSON. */
  arguments: string;
}

/** When a model or a tool was called, and how long it took. Only traces read it. */
export interface Timing {
  at: number;
  ms: number;
}

export const timedSince = (at: number): Timing => ({ at, ms: Date.now() - at });

interface AnyEntry {
  /** The id by which a remote agent knows it. */
  remoteId?: string;
}

export interface UserEntry extends AnyEntry {
  role: 'user';
  text: string;
  /** Set in groups. */
  speaker?: string;
  /** Present, perhaps empty, when the message had attachments. */
  files?: EntryFile[];
  fileFaults?: FileFault[];
  /** On a turn's first entry: where the conversation with a remote agent stands. Only its client reads it. */
  remote?: JsonObject;
}

export interface AssistantEntry extends AnyEntry {
  role: 'assistant';
  text: string;
  toolCalls?: ToolCall[];
  /** What a vendor needs to get back with this entry, such as signed reasoning. Only its model client reads it. */
  vendor?: JsonObject;
  ran?: Timing;
}

export interface ToolEntry extends AnyEntry {
  role: 'tool';
  callId: string;
  name: string;
  text: string;
  isError?: boolean;
  files?: EntryFile[];
  /** Stored before the tool runs, and replaced by its result. It stands if the runner dies in between. */
  unsettled?: boolean;
  ran?: Timing;
}

/** One step of a conversation, as it is stored and as a model reads it. */
export type Entry = UserEntry | AssistantEntry | ToolEntry;

/** Oldest first. */
export function filesIn(entries: Entry[]): EntryFile[] {
  return entries.flatMap((entry) => (entry.role !== 'assistant' && entry.files) || []);
}
