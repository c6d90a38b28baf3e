import type { Interaction } from '../approval.js';
import type { Block } from '../markdown/tree.js';
import type { NoticeName } from '../notices.js';
import type { Address, Button } from './events.js';
import type { TaskCard } from './live.js';

export interface TextFormat {
  /**
   * Pure. Text in the tree stays text: it pings nobody and injects no markup. Only `measure`, `send` and `edit` read
   * the result, so it may be JSON where a platform wants more than one string.
   */
  render(blocks: Block[]): string;
  /** The most that one message holds, after whatever `send` adds. */
  maxLength: number;
  /** Where a message with buttons holds less. */
  maxLengthWithButtons?: number;
  /** The length of rendered text as the platform counts it. UTF-16 units unless given. */
  measure?(rendered: string): number;
  /** Where each part costs money. A longer reply is cut, and says so. */
  maxParts?: number;
}

export interface OutgoingFile {
  name: string;
  type: string;
  size: number;
  /** Each call reads it from the start. */
  open(): AsyncIterable<Uint8Array>;
  /** Where a platform can fetch it for a while, if the bot has a `publicUrl`. */
  url?: string;
}

export interface Outgoing {
  to: Address;
  /** One part, rendered. Empty where the message is only a file or a card. */
  text: string;
  /** Names this part, and is the same on every attempt. Letters, digits, dots and hyphens. */
  key: string;
  /** Present when the text has several parts. `index` counts from 1. */
  part?: { index: number; count: number };
  buttons?: Button[];
  card?: TaskCard;
  /** One, unless the channel takes them with its text. */
  files?: OutgoingFile[];
  about?: About;
  /** The turn, or the refused message, that this follows from. */
  executionId?: string;
}

export type About =
  | { kind: 'reply' }
  | { kind: 'notice'; notice?: NoticeName }
  /** `approval` asks for a decision, and `decision` tells how that request ended. */
  | { kind: 'approval' | 'decision'; request: Interaction };

export type Sent = { id: string };

/** Lets `burst` calls through at once, then one in each `everyMs`, among all calls of a connection with this key. */
export interface PaceRule {
  key: string;
  everyMs: number;
  burst: number;
}

export type CallKind = 'send' | 'edit' | 'typing' | 'streamStart' | 'streamAppend';

export interface FileSupport {
  /** False when this file cannot be sent here. It is then named in a notice. */
  takes(file: Omit<OutgoingFile, 'open'>, to: Address): boolean;
  /** All of a reply's files go with its last part. Otherwise each is a message of its own. */
  withText?: boolean;
}
