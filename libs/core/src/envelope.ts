import { hash } from 'node:crypto';
import type { InboundEvent } from './channel/events.js';
import type { JsonObject } from './json.js';
import { workspaceOf } from './workspace.js';

export const ENVELOPE_VERSION = 1;
/** The connection of `gatehouse chat`. No file in gateways/ can have this name. */
export const TERMINAL = '@terminal';

/** Someone who waits on an open request for the answer, so that nothing is sent to a platform. */
export interface Caller {
  /** Wants the answer as it grows. */
  live?: boolean;
  params?: JsonObject;
  /** It joins the sender's running turn, whatever the thread's policy. */
  steers?: boolean;
  /** Will read the turn again later, so its reasoning is kept. */
  rereads?: boolean;
  /** It asks for a summary of the thread, and the agent is offered no tool. */
  summarises?: boolean;
}

/** An event on its way from ingress to the orchestrator. */
export interface Envelope<Event extends InboundEvent = InboundEvent> {
  version: typeof ENVELOPE_VERSION;
  id: string;
  threadId: string;
  workspace: string;
  connection: string;
  receivedAt: number;
  event: Event;
  /** The `traceparent` of the last step that it passed, while tracing is on. */
  trace?: string;
  /** Only the api sets this, once it has checked the caller's key. */
  caller?: Caller;
  /** A member wrote it in our own pages, so it is copied to the thread. Only the api sets this. */
  mirrored?: { toAgent: boolean };
  /** Gatehouse writes first: it says the text as the agent, or asks the agent it. No channel can set this. */
  outreach?: 'say' | 'ask';
}

/** A UUID that any replica derives alike from the same parts, with no look-up. Stored data depends on this formula. */
export function derivedId(...parts: string[]): string {
  const hex = hash('sha256', JSON.stringify(parts));
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-8${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20, 32)}`;
}

export function threadIdOf(connection: string, key: string): string {
  return derivedId('thread', workspaceOf(connection), connection, key);
}

export function envelopeOf(connection: string, event: InboundEvent, caller?: Caller): Envelope {
  return {
    version: ENVELOPE_VERSION,
    id: derivedId('message', workspaceOf(connection), connection, event.platformId),
    threadId: threadIdOf(connection, event.thread.key),
    workspace: workspaceOf(connection),
    connection,
    receivedAt: Date.now(),
    event,
    caller,
  };
}
