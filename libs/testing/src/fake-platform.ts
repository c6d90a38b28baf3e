import type { TaskCard, WebhookRequest } from '@gatehouse/core';

export interface FakeFile {
  name: string;
  type: string;
  bytes: Buffer;
}

export interface Said {
  /** A small number that picks the conversation. */
  thread: number;
  /** A small number that picks the person. `senderId` gives their id. 1 unless given. */
  from?: number;
  text: string;
  /** In a conversation of several people. Platforms with only one kind of conversation ignore it. */
  group?: boolean;
  /** In a group, whether the bot is mentioned. True unless given. */
  mention?: boolean;
  /** Sent with the text, which may then be empty. A fake must serve it where its channel has `download`. */
  file?: FakeFile;
}

/** A message of the bot's, as people see it now. */
export interface Shown {
  id: string;
  /** As it was sent, markup included. */
  text: string;
  buttons: { label: string; value: string }[];
  /** Where the channel has `cards`. */
  card?: TaskCard;
  /** Where the channel has `stream`: whether more may still be appended. */
  growing?: boolean;
}

export type SendFault =
  /** 429 with a wait of one second. No effect. */
  | 'rate-limit'
  /** 500. No effect. */
  | 'server-error'
  /** The message is shown, and the connection is cut with no answer. */
  | 'drop-answer'
  /** The message is shown, and no answer ever comes. */
  | 'hang'
  /** The bot may not write in this thread. */
  | 'forbidden'
  | 'bad-credentials';

export interface Delivery {
  /** On a webhook platform, the signed request. */
  request?: WebhookRequest;
  /** Resolves to whether the bot acknowledged it. On a webhook platform this posts it to `webhookUrl`, once a call. */
  accepted(): Promise<boolean>;
  /** Makes a platform that is polled hand out the same event again. */
  repeat(): void;
}

/** What most platforms have. The conformance suite leaves out the tests of a trait that a fake lacks. */
export type Trait =
  | 'direct-messages'
  | 'groups'
  /** It learns that we have an event. Without this, `accepted` tells only that the event was handed out. */
  | 'acknowledgement'
  /** Its webhook requests are signed. */
  | 'signature'
  /** Its rate limit says how long to wait. */
  | 'retry-after'
  /** A send is a call to the platform, which shows the message or fails. */
  | 'network';

/** The far side of a channel, at the wire. The conformance suite and the end-to-end tests drive every fake by this. */
export interface FakePlatform {
  /** The keys of a `gateways/*.json` that point at this fake, `type` included, and the variables that they name. */
  connection: Record<string, unknown>;
  env: Record<string, string>;
  lacks?: Trait[];
  /** Set by the test, on a webhook platform. */
  webhookUrl?: string;
  senderId(from: number): string;
  say(said: Said): Delivery;
  /** Where the platform has buttons. */
  press?(press: { thread: number; from?: number; group?: boolean; message: Shown; value: string }): Delivery;
  /** The bot's messages in a conversation, oldest first. */
  shown(thread: number): Shown[];
  /** Where the channel has `files`: those that the bot has sent to a conversation, oldest first. */
  shownFiles?(thread: number): Pick<FakeFile, 'bytes'>[] | Promise<Pick<FakeFile, 'bytes'>[]>;
  /** Where the platform tells of each send by an event: those that have not been handed out yet. */
  receipts?(): Delivery[];
  /** Where the platform keeps a sign of typing that can be read back. */
  isTyping?(thread: number): boolean;
  /** Where the channel has `stream`: the platform ends those of a conversation, as it does when they grow old. */
  expireStreams?(thread: number): void;
  /** Where the platform has a stop button. */
  pressStop?(press: { thread: number; from?: number }): Delivery;
  /** Where an account can lack a capability: from now on, it does. */
  withhold?(capability: 'stream' | 'cards' | 'typing'): void;
  /** Each fault meets one of the next sends, in order. */
  failSends(...faults: SendFault[]): void;
  close(): Promise<void>;
}
