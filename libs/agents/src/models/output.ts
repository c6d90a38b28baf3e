import { randomUUID } from 'node:crypto';
import type { AssistantEntry, Delta, JsonObject, ModelReply, ModelRequest, ToolCall, Usage } from '@gatehouse/core';
import { endlessAnswer } from './failures.js';

/** In characters, and several times what any model may write in one call. */
export const MAX_OUTPUT_LENGTH = 2 * 1024 * 1024;
const MAX_CALLS = 1000;

/** What a model has written so far. It tells the caller of each piece, and refuses to grow without end. */
export class Output {
  readonly calls: ToolCall[] = [];
  private text = '';
  private length = 0;

  constructor(private readonly request: ModelRequest) {}

  write(type: 'text' | 'reasoning', text: string): void {
    if (!text) return;
    this.count(text);
    if (type === 'text') this.text += text;
    this.tell({ type, text });
  }

  /** Returns the call's index. An id that is missing or taken is made up. */
  startCall(name: string, givenId?: string, firstArguments = ''): number {
    const isUsable = givenId && !this.calls.some((call) => call.id === givenId);
    const id = isUsable ? givenId : `call_${randomUUID().replaceAll('-', '')}`;
    this.count(id + name + firstArguments);
    const index = this.calls.push({ id, name, arguments: firstArguments }) - 1;
    this.tell({ type: 'toolCall', index, id, name, arguments: firstArguments });
    return index;
  }

  continueCall(index: number, moreArguments: string): void {
    const call = this.calls[index];
    if (!call || !moreArguments) return;
    this.count(moreArguments);
    call.arguments += moreArguments;
    this.tell({ type: 'toolCall', index, arguments: moreArguments });
  }

  /** `vendor` is kept only beside tool calls: no vendor needs it back after a final answer. */
  reply(truncated: boolean, usage?: Usage, vendor?: JsonObject): ModelReply {
    const entry: AssistantEntry = { role: 'assistant', text: this.text };
    if (this.calls.length > 0) {
      // No arguments mean "none" only when the model was free to write some.
      if (!truncated) for (const call of this.calls) call.arguments ||= '{}';
      entry.toolCalls = this.calls;
      if (vendor) entry.vendor = vendor;
    }
    return truncated ? { entry, usage, truncated } : { entry, usage };
  }

  private tell(delta: Delta): void {
    // One packet may hold many pieces, and the caller may have left at the first.
    this.request.signal.throwIfAborted();
    this.request.onDelta(delta);
  }

  private count(text: string): void {
    this.length += text.length;
    if (this.length > MAX_OUTPUT_LENGTH || this.calls.length > MAX_CALLS) throw endlessAnswer();
  }
}
