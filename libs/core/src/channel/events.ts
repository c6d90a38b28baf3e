import type { Decision } from '../approval.js';
import type { Json, JsonObject } from '../json.js';
import type { User } from '../workspace.js';

export interface Sender {
  /** The platform's lasting id. */
  id: string;
  /** What the agent calls them. Anyone can choose any name, so it never authorises. */
  name: string;
  /** Other identities that the platform vouches for and `allowFrom` may name, in lower case. */
  aliases?: string[];
  /** What the platform says that they belong to, in lower case, such as "team:t1". It admits, and names no one person. */
  vouched?: string[];
  /** An address that the platform has verified as theirs. A mail's From is not one. */
  email?: string;
  /** Several people write under this id, so it is never linked to one. */
  shared?: boolean;
  /** Who the account is linked to. Never a channel's to set. */
  user?: User;
  /** The schedule that asks. Never a channel's to set. */
  schedule?: string;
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
  /** True for a direct message, a mention or a reply to the bot. `ifJoined` in a thread, which counts if the bot is in it. */
  addressed: boolean | 'ifJoined';
  attachments?: Attachment[];
  /** It came as the platform's own command. `text` starts with the verb, and `replyTo` reaches the sender alone. */
  command?: boolean;
  /** It replies to the request for approval with this code. Its first line is read as a decision, or asked for again. */
  answers?: string;
}

/** A file that is still on the platform. Its name and type are the sender's word. */
export type Attachment = {
  name?: string;
  type?: string;
  size?: number;
  /** What `download` needs. It is stored, so it holds no credential. Absent for what cannot be fetched. */
  ref?: Json;
  /** In base64, where the bytes came inside a webhook's request. They move to the object store before the ack. */
  data?: string;
};

/** The platform's own stop button. */
export interface StopPress extends EventBase {
  kind: 'stop';
}

/** The platform took a message, and now says that it did not arrive. */
export interface Bounce extends EventBase {
  kind: 'bounce';
  /** The `Outgoing.key` of that message. */
  key: string;
  /** In the platform's words, with its code. */
  reason: string;
}

export interface ButtonPress extends EventBase {
  kind: 'press';
  /** The `value` of the pressed button. It comes from a client, so it may be forged. */
  value: string;
}

export type InboundEvent = InboundMessage | ButtonPress | StopPress | Bounce;

export interface Button {
  label: string;
  /** At most 64 ASCII characters. */
  value: string;
  /** What a press does, for a platform that colours buttons. */
  decision: Decision | 'pause' | 'resume';
}
