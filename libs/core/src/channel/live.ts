import type { Address } from './events.js';
import type { Sent } from './outgoing.js';

export type TaskStatus = 'pending' | 'in_progress' | 'complete' | 'error';

/** What a turn is doing. All its text is plain, and cut to size. Rows keep their ids and their order. */
export type TaskCard = {
  title: string;
  rows: { id: string; title: string; status: TaskStatus; detail?: string }[];
  /** To the conversation in the console, once the turn has ended. */
  link?: string;
};

export interface Typing {
  /** `title` is the request's first line, for a platform that names its threads. */
  show(to: Address, title: string): Promise<void>;
  /** How long one `show` lasts. */
  lastsMs: number;
  /** For a platform whose sign does not go away with the reply. */
  clear?(to: Address): Promise<void>;
}

export interface StreamChunk {
  /** Markdown to add, which ends between words. The channel makes mentions and markup in it inert. */
  text: string;
  /** The whole card, when it has changed. */
  card?: TaskCard;
  /** The card as the platform has it, so that only what differs need be sent. */
  shownCard?: TaskCard;
}

/**
 * A message that the platform lets us append to. No call is repeated: after any failure the stream is stopped, and
 * the message is mended with `edit`.
 */
export interface NativeStream {
  /** Whether this conversation can have one. */
  supports(to: Address): boolean;
  /** A stream is ended, and the text goes on in a new one, before it reaches either of these. */
  maxAgeMs: number;
  maxBytes: number;
  /** Where it can, it leaves `key` for `findSent`. */
  start(to: Address, key: string, chunk: StreamChunk): Promise<Sent>;
  append(sent: Sent, chunk: StreamChunk): Promise<void>;
  stop(sent: Sent, chunk: StreamChunk): Promise<void>;
}
