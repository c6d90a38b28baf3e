import type { z } from 'zod';
import type { Decision, Interaction } from '../approval.js';
import type { Json } from '../json.js';
import type { Log } from '../log.js';
import type { Block } from '../markdown/tree.js';
import type { NoticeName } from '../notices.js';
import type { ChannelDescriptor } from './descriptor.js';
import type { Address, Button, InboundEvent, ThreadRef } from './events.js';
import type { Headers, HttpClient } from './http.js';

/** What each `libs/channels/<type>` exports by default. */
export interface ChannelType<Shape extends z.ZodRawShape = z.ZodRawShape> {
  descriptor: ChannelDescriptor<Shape>;
  /** Does no I/O: every service that needs the connection calls it. */
  create(context: ChannelContext<z.output<z.ZodObject<Shape>>>): Channel;
}

export interface ChannelContext<Settings = Record<string, unknown>> {
  name: string;
  settings: Settings;
  /** The present value of a credential field. Ask at each use, since it may be rotated. */
  credential(id: string): string;
  http: HttpClient;
  log: Log;
}

/** One connection to a platform. It has `webhook` or `listen`. Its methods fail with a `ChannelFailure`. */
export interface Channel {
  webhook?: Webhook;
  /** Runs on one replica at a time, until the signal aborts. When it throws, it is called again after a pause. */
  listen?(intake: Intake): Promise<void>;

  /** Absent where the receiver is a program, which gets the Markdown whole and as it was written. */
  format?: TextFormat;
  /** One attempt, with no retry. */
  send(message: Outgoing): Promise<Sent>;
  /** The platform's rate limits on a send to this address, narrowest first. */
  pace?(to: Address): PaceRule[];

  /** After an uncertain send: the message with this key, if it arrived. With this, a reply is sent exactly once. */
  findSent?(message: Pick<Outgoing, 'to' | 'key'>, since: Date): Promise<Sent | undefined>;
  /** The receiver drops a message whose key it has seen, so an uncertain send is simply made again. */
  deduplicates?: boolean;
  /** A call with no effect that resolves when the platform answers and takes our credentials. */
  probe?(): Promise<void>;
  /** Replaces a message of ours, and removes its buttons. Safe to repeat. */
  edit?(sent: Sent, message: Outgoing): Promise<void>;
  /** `send` shows `Outgoing.buttons`, and a press comes back as an event. */
  buttons?: boolean;
  /** What people must write before a keyword for it to reach us in a group, such as a mention. */
  keywordPrefix?(): string;
  /** Pure. Where a configured `chat` is, so that we can write first. */
  addressOf?(chat: string): { thread: ThreadRef; address: Address };
  /** How long a request for approval stays open here, unless its tool's rule says. */
  requestTtlMs?: number;
  /** For a channel that plays its own users: what the requester answers to the request that was just sent. */
  scriptedDecision?(): Decision | undefined;
}

export interface TextFormat {
  /** Pure. Text in the tree stays text: it pings nobody and injects no markup. */
  render(blocks: Block[]): string;
  /** The most that one message holds, after whatever `send` adds. */
  maxLength: number;
  /** The length of rendered text as the platform counts it. UTF-16 units unless given. */
  measure?(rendered: string): number;
}

export interface Outgoing {
  to: Address;
  /** One part, rendered. */
  text: string;
  /** Names this part, and is the same on every attempt. Letters, digits, dots and hyphens. */
  key: string;
  buttons?: Button[];
  /** For a receiver that is a program. People can tell from the text. */
  about?: About;
  /** The turn, or the refused message, that this follows from. */
  executionId?: string;
}

export type About =
  | { kind: 'reply' }
  | { kind: 'notice'; notice?: NoticeName }
  /** `approval` asks for a decision, and `decision` tells how that request ended. */
  | { kind: 'approval' | 'decision'; request: Interaction };

export interface Sent {
  id: string;
}

/** Lets `burst` sends through at once, then one in each `everyMs`, among all sends of a connection with this key. */
export interface PaceRule {
  key: string;
  everyMs: number;
  burst: number;
}

export interface Intake {
  signal: AbortSignal;
  /** Resolves once the events are stored. Acknowledge them to the platform only then. */
  store(events: InboundEvent[]): Promise<void>;
  /** Call whenever the platform has shown that intake works. */
  healthy(): void;
}

export interface WebhookRequest {
  headers: Headers;
  body: Buffer;
}

export interface WebhookAnswer {
  status: number;
  headers?: Record<string, string>;
  body?: Json;
}

export interface Webhook {
  /** Checks the raw bytes, in constant time. False is answered with 401, and so is a nonce that was used before. */
  verify(request: WebhookRequest): boolean | { nonce: string; keepMs: number };
  /** Pure. Throws `BadInput` for a body that cannot be read. `answer` is sent once the events are stored. */
  parse(request: WebhookRequest): { events: InboundEvent[]; answer: WebhookAnswer };
  /** How long the platform waits for the answer. */
  patienceMs: number;
}
