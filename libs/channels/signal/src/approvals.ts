import {
  type ChannelState,
  type Decision,
  DECISIONS,
  type InboundMessage,
  type Interaction,
  pause,
} from '@gatehouse/core';
import type { Heard } from './parse.js';

// A late answer is told that it is late.
const KEEP_AFTER_EXPIRY_MS = 24 * 3600_000;
const NOTED_WITHIN_MS = 1000;
const THUMBS: [emoji: string, decision: Decision][] = [
  ['👍', 'approve'],
  ['👎', 'reject'],
];
const WORD_AND_CODE = new RegExp(String.raw`^/?(?:${DECISIONS.join('|')})\s+([a-z\d]{3,10})\b`, 'i');

const promptKey = (timestamp: number) => `prompt:${timestamp}`;
const askedKey = (thread: string, code: string) => `asked:${thread}:${code.toUpperCase()}`;

/** What follows a request, to say that a reaction decides it. */
export function thumbsHint(allowed: readonly Decision[]): string {
  const offers = THUMBS.filter(([, decision]) => allowed.includes(decision)).map((offer) => offer.join(' '));
  return offers.length > 0 ? `\n${offers.join(', ')}` : '';
}

/** Notes a request that was sent, for the process that hears the answer. */
export async function notePrompt(state: ChannelState, thread: string, timestamp: number, request: Interaction) {
  const keepMs = Math.max(0, Date.parse(request.expiresAt) - Date.now()) + KEEP_AFTER_EXPIRY_MS;
  await Promise.all([
    state.set(promptKey(timestamp), request.code, { keepMs }),
    state.set(askedKey(thread, request.code), true, { keepMs }),
  ]);
}

/** The message, tied to the request that it answers. Nothing for a reaction that decides none. */
export async function withAnswer(state: ChannelState, heard: Heard): Promise<InboundMessage | undefined> {
  const { message, refersTo, reaction } = heard;
  // A skin tone follows the thumb.
  const decision = THUMBS.find(([emoji]) => reaction?.startsWith(emoji))?.[1];
  if (reaction !== undefined && !decision) return undefined;

  const code = refersTo === undefined ? undefined : await codeOfPrompt(state, refersTo);
  if (decision) return code ? { ...message, text: `${decision} ${code}`, answers: code, addressed: true } : undefined;
  if (code) return { ...message, answers: code, context: undefined };
  if (message.addressed) return message;

  // A mention cannot be typed from a prompt, so in a group the code of a request that was shown there stands for one.
  const [, typed] = WORD_AND_CODE.exec(message.text) ?? [];
  return typed && (await state.get(askedKey(message.thread.key, typed))) ? { ...message, addressed: true } : message;
}

async function codeOfPrompt(state: ChannelState, timestamp: number): Promise<string | undefined> {
  const code = await state.get<string>(promptKey(timestamp));
  if (code || Math.abs(Date.now() - timestamp) > NOTED_WITHIN_MS) return code;
  // A request can be seen, and answered, before its send has returned.
  await pause(NOTED_WITHIN_MS);
  return state.get<string>(promptKey(timestamp));
}
