import type { Json } from '../json.js';
import type { InboundEvent } from './events.js';
import type { Headers } from './http.js';

export interface Intake {
  signal: AbortSignal;
  /** Resolves once the events are stored. Acknowledge them to the platform only then. Calls keep their order. */
  store(events: InboundEvent[]): Promise<void>;
  /** Call whenever the platform shows that intake works: a finished poll, an event, an answered heartbeat. */
  healthy(): void;
  /**
   * A named task, which `status` lists and which never overlaps itself. It ends with this `listen`, or by the function
   * that is returned. What it throws ends the `listen`.
   */
  every(task: string, everyMs: number, run: () => unknown): () => void;
}

/** How a channel that dials out is kept connected. */
export interface ListenPolicy {
  /** With no call of `healthy` for this long, the connection is dropped and made anew. */
  silenceMs: number;
  /** What `status` calls the listening itself, such as `poll`. */
  task?: string;
  /** Two replicas may listen at once, so on a handover the old one stays until the new one is healthy. */
  overlaps?: boolean;
  /** Loads what `listen` imports late. Every connector calls it at its start, so that a takeover does not wait for it. */
  preload?(): Promise<unknown>;
  /** Between reconnects. From half a second to 30 s unless given. */
  backoff?: { firstMs: number; maxMs: number };
}

/** Fetches what a platform that does not redeliver has got since a time. It runs on one replica at a time. */
export interface CatchUp {
  everyMs: number;
  /** Store what is found oldest first. What was stored before is dropped as a repeat. */
  run(since: Date, intake: Pick<Intake, 'signal' | 'store'>): Promise<void>;
}

export interface WebhookRequest {
  /** As we were asked, with the query. Nothing in it comes from a proxy's headers. */
  url: string;
  headers: Headers;
  body: Buffer;
}

export interface WebhookAnswer {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, as plain text unless a header says otherwise. */
  body?: Json;
}

export type Proof = boolean | { nonce: string; keepMs: number };
export type Parsed = { events: InboundEvent[]; answer: WebhookAnswer };

/** A `ChannelFailure` from any method is answered with 503. */
export interface Webhook {
  /** Checks the raw bytes, in constant time. False is answered with 401, and so is a nonce that was used before. */
  verify(request: WebhookRequest): Proof | Promise<Proof>;
  /** Throws `BadInput` for a body that cannot be read. `answer` is sent once the events are stored. */
  parse(request: WebhookRequest): Parsed | Promise<Parsed>;
  /** Answers a GET, by which a platform tries the URL. */
  handshake?(request: WebhookRequest): WebhookAnswer;
  /** The platform has one URL for many connections. Each of the type gets every request, and keeps its own events. */
  shared?: boolean;
  /** How long the platform waits for the answer. */
  patienceMs: number;
}
