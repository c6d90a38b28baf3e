import type { Json, JsonObject } from '../json.js';

/** Something that a remote agent will do only if it is approved. */
export interface RemoteRequest {
  /** The same in every attempt, and unique in the turn. */
  key: string;
  tool: string;
  input: Json;
  /** When the agent stops waiting, in epoch milliseconds. */
  expiresAt?: number;
}

export interface RemoteVerdict {
  approved: boolean;
  reason?: string;
}

/** What the runner does for a turn whose agent is elsewhere. Let what these throw pass. */
export interface RemoteHost {
  turnId: string;
  /** `remote` as the thread's last turn left it. Nothing in a new conversation. */
  earlier(): Promise<JsonObject | undefined>;
  save(): Promise<void>;
  /** Gives a verdict for each, or else makes the turn wait. `tell` says something to the requester first. */
  decide(requests: RemoteRequest[], tell: (text: string) => void): Promise<RemoteVerdict[]>;
}
