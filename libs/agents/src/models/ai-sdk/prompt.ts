import type { LanguageModelV4Message, LanguageModelV4Prompt } from '@ai-sdk/provider';
import type { AssistantEntry, Entry, FileRef, JsonObject, ModelRequest } from '@gatehouse/core';
import { placeOf } from '../file-body.js';
import { acceptableHistory } from '../history.js';

// Anthropic refuses any other.
const CALL_ID = /^[\w-]{1,64}$/;
// Both vendors want the user to speak first, and a window on a long thread may open anywhere.
const OPENER: Entry = { role: 'user', text: '(The conversation continues.)' };

/** One part of an answer, with what the vendor signed. Text and calls are in the entry, so only their places are kept. */
export type Block = { metadata?: Record<string, JsonObject> } & (
  | { type: 'reasoning'; text: string }
  | { type: 'text'; length: number }
  | { type: 'call' }
);

export type SdkVendorData = { author: string; blocks: Block[] };

type Message = Exclude<LanguageModelV4Message, { role: 'system' }>;
type AssistantParts = Extract<Message, { role: 'assistant' }>['content'];

export function toPrompt({ instructions, entries }: ModelRequest, author: string): LanguageModelV4Prompt {
  const history = acceptableHistory(entries, author, CALL_ID);
  if (history[0]?.role !== 'user') history.unshift(OPENER);
  const lastAnswer = history.findLastIndex((entry) => entry.role === 'assistant' && !entry.toolCalls);

  const messages: Message[] = [];
  for (const [position, entry] of history.entries()) {
    const message = toMessage(entry, position > lastAnswer);
    const previous = messages.at(-1);
    // Gemini wants roles to alternate, and the results of one step's calls in one message.
    if (previous?.role === message.role) (previous.content as unknown[]).push(...message.content);
    else messages.push(message);
  }
  return instructions?.trim() ? [{ role: 'system', content: instructions }, ...messages] : messages;
}

function toMessage(entry: Entry, inOpenTurn: boolean): Message {
  if (entry.role === 'user')
    return { role: 'user', content: [{ type: 'text', text: entry.text }, ...(entry.files ?? []).map(toFilePart)] };
  if (entry.role === 'assistant') {
    // Signed reasoning may be bound to all that came before it, and the window moves between turns.
    return { role: 'assistant', content: partsOf(entry).filter((part) => inOpenTurn || part.type !== 'reasoning') };
  }
  const output = { type: entry.isError ? 'error-text' : 'text', value: entry.text } as const;
  return { role: 'tool', content: [{ type: 'tool-result', toolCallId: entry.callId, toolName: entry.name, output }] };
}

function toFilePart(file: FileRef) {
  // The SDK takes a string to be base64 already, and passes it on as it is.
  return {
    type: 'file',
    mediaType: file.type,
    filename: file.name,
    data: { type: 'data', data: placeOf(file) },
  } as const;
}

/** In the order in which the model wrote them, which a vendor checks along with its signatures. */
function partsOf({ text, toolCalls = [], vendor }: AssistantEntry): AssistantParts {
  const parts: AssistantParts = [];
  const calls = [...toolCalls];
  let offset = 0;

  const add = (block: Block) => {
    const providerOptions = block.metadata;
    if (block.type === 'reasoning') {
      parts.push({ type: 'reasoning', text: block.text, providerOptions });
    } else if (block.type === 'text') {
      const piece = text.slice(offset, (offset += block.length));
      if (piece.trim() || providerOptions) parts.push({ type: 'text', text: piece, providerOptions });
    } else {
      const call = calls.shift();
      if (!call) return;
      const input: unknown = JSON.parse(call.arguments);
      parts.push({ type: 'tool-call', toolCallId: call.id, toolName: call.name, input, providerOptions });
    }
  };

  (vendor as SdkVendorData | undefined)?.blocks.forEach(add);
  add({ type: 'text', length: text.length });
  while (calls.length > 0) add({ type: 'call' });
  return parts;
}
