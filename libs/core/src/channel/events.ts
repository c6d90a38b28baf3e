import type { Decision } from '../approval.js';
import type { JsonObject } from '../json.js';

export interface Sender {
  /** The platform's lasting id. */
  id: string;
  /** What the agent calls them. Anyone can choose any name, so it never authorises. */
  name: string;
  /** Other identities that the platform vouches for and `allowFrom` may name, in lower case. */
  aliases?: string[];
}

export interface ThreadRef {
  /** Names one conversation within a connection, and never changes. */
  key: string;
  isGroup: boolean;
}

/** All that a channel needs to send to a thread. Only that channel reads it. */
export type Address = JsonObject;

interface EventBase {
  /** Unique within a connection, and the same on every redelivery: this is the deduplication. */
  platformId: string;
  thread: ThreadRef;
  sender: Sender;
  replyTo: Address;
  /** By the platform's clock, in epoch milliseconds. */
  sentAt?: number;
}

export interface InboundMessage extends EventBase {
  kind: 'message';
  /** Without the mention of the bot. Empty for a bare mention, and for a message that has only media. */
  text: string;
  /** What the agent needs to understand the text, such as the lines that a review comment is about. */
  context?: string;
  /** A direct message, a mention of the bot or a reply to it. */
  addressed: boolean;
}

export interface ButtonPress extends EventBase {
  kind: 'press';
  /** The `value` of the pressed button. It comes from a client, so it may be forged. */
  value: string;
}

export type InboundEvent = InboundMessage | ButtonPress;

export interface Button {
  label: string;
  /** At most 64 ASCII characters. */
  value: string;
  decision: Decision;
}
