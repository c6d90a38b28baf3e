import type { z } from 'zod';
import type { Decision } from '../approval.js';
import type { PlatformApp } from './app.js';
import type { ChannelContext } from './context.js';
import type { ChannelDescriptor } from './descriptor.js';
import type { Address, Attachment, ThreadRef } from './events.js';
import type { CatchUp, Intake, ListenPolicy, Webhook } from './intake.js';
import type { NativeStream, Typing } from './live.js';
import type { CallKind, FileSupport, Outgoing, PaceRule, Sent, TextFormat } from './outgoing.js';

/** What each `libs/channels/<type>` exports by default. */
export interface ChannelType<Shape extends z.ZodRawShape = z.ZodRawShape> {
  descriptor: ChannelDescriptor<Shape>;
  /** Does no I/O and reads no credential: every service that needs the connection calls it. */
  create(context: ChannelContext<z.output<z.ZodObject<Shape>>>): Channel;
  /** Pure. The platform's own ids of a stored message, where they are not simply its thread's key and its id. */
  locate?(
    threadKey: string,
    platformId: string,
  ): Partial<Record<'teamId' | 'channelId' | 'threadId' | 'messageId', string>>;
  /** Where the bot's app on the platform can be made and changed from here. */
  app?: PlatformApp<z.output<z.ZodObject<Shape>>>;
}

/**
 * One connection to a platform: one way in, `send`, and whatever else the platform can do. Its methods make one
 * attempt, and fail with a `ChannelFailure`. Receiving and sending happen in different processes.
 */
export interface Channel {
  webhook?: Webhook;
  /**
   * Runs on one replica at a time, until the signal aborts. When it throws, it is called again after a growing pause.
   * When it returns, as it does where the platform asks for a new connection, it is called again at once.
   */
  listen?(intake: Intake): Promise<void>;
  listenPolicy?: ListenPolicy;
  catchUp?: CatchUp;
  /** The bytes of a file that came in. Credentials go to the platform's own hosts alone. */
  download?(attachment: Attachment, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;

  /** Absent where the receiver is a program, which gets the Markdown whole and as it was written. */
  format?: TextFormat;
  send(message: Outgoing): Promise<Sent>;
  /** Where a send may need more than `SEND_TIMEOUT_MS`. One with files has `FILE_TIMEOUT_MS`. */
  sendTimeoutMs?: number;
  /** The platform's rate limits on a call to this address, narrowest first. */
  pace?(to: Address, call: CallKind): PaceRule[];
  /** Pure. Where a configured `chat` is, so that we can write first. */
  addressOf?(chat: string): { thread: ThreadRef; address: Address };
  /** Pure. Whether people outside the team can read along, as in a public repository. */
  isPublic?(to: Address): boolean;

  /** After an uncertain send: the message with this key, if it arrived. With this, a reply is sent exactly once. */
  findSent?(message: Pick<Outgoing, 'to' | 'key' | 'text'>, since: Date): Promise<Sent | undefined>;
  /** `findSent` can miss a message that did arrive, so a send after it is recorded as a possible repeat. */
  findSentMayMiss?: boolean;
  /** The receiver drops a message whose key it has seen, so an uncertain send is simply made again. */
  deduplicates?: boolean;
  /** A call with no effect that resolves when the platform answers and takes our credentials. */
  probe?(): Promise<void>;
  /** Tries every credential, and looks for the usual mistakes of set-up. It disturbs no running bot. */
  diagnose?(): Promise<Diagnosis>;

  /** Replaces a message of ours, and removes its buttons. Safe to repeat. */
  edit?(sent: Sent, message: Outgoing): Promise<void>;
  /** With this, a reply grows by `edit`, at most this often. */
  editEveryMs?(to: Address): number;
  stream?: NativeStream;
  typing?: Typing;
  /** `send`, `edit` and `stream` show a task card. */
  cards?: boolean;
  files?: FileSupport;

  /** `send` shows `Outgoing.buttons`, and a press comes back as an event. */
  buttons?: boolean;
  /** What people must write before a keyword for it to reach us in a group, such as a mention. */
  keywordPrefix?(): string;
  /** What comes before a command's verb, such as "/gatehouse ". A slash unless given. */
  commandPrefix?(): string;
  /** How long a request for approval stays open here, unless its tool's rule says. */
  requestTtlMs?: number;
  /** For a channel that plays its own users: what the requester answers to the request that was just sent. */
  scriptedDecision?(): Decision | undefined;
}

export interface Diagnosis {
  botName?: string;
  teamName?: string;
  /** An `error` keeps the connection from working. `text` quotes the platform's own words where it has any. */
  findings: { level: 'ok' | 'warning' | 'error'; text: string; fix?: string }[];
}
