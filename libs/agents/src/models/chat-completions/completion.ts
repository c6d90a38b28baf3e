import { isObject, type ModelReply, type Usage } from '@gatehouse/core';
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import { filteredAnswer, reportedFailure } from '../failures.js';
import type { Output } from '../output.js';
import type { ChatVendorData } from './request.js';
import { ToolCallJoiner } from './tool-calls.js';

type Unchecked<T> = { [Key in keyof T]?: unknown };
type Message = Unchecked<ChatCompletionChunk.Choice.Delta> & { reasoning?: unknown; reasoning_content?: unknown };
type Choice = { delta?: Message | null; message?: Message | null; finish_reason?: unknown };

/** Builds a reply from the chunks of a stream, or from one whole completion. */
export class Completion {
  finishReason?: string;
  private usage?: Usage;
  private reasoningContent = '';
  private toolCalls?: ToolCallJoiner;

  constructor(
    private readonly output: Output,
    private readonly author: string,
  ) {}

  add(chunk: Record<string, unknown>): void {
    if (chunk.error || chunk.object === 'error') throw reportedFailure(chunk.error || chunk);
    if (isObject(chunk.usage)) {
      this.usage = {
        inputTokens: tokens(chunk.usage.prompt_tokens),
        outputTokens: tokens(chunk.usage.completion_tokens),
      };
    }

    const choice = (chunk.choices as (Choice | null)[] | null | undefined)?.[0];
    if (!choice) return;
    const message = choice.delta ?? choice.message;
    if (message) this.addMessage(message);
    if (choice.finish_reason === 'error') throw reportedFailure(choice);
    if (choice.finish_reason && typeof choice.finish_reason === 'string') this.finishReason = choice.finish_reason;
  }

  reply(): ModelReply {
    if (this.finishReason === 'content_filter') throw filteredAnswer();
    return this.output.reply(this.finishReason === 'length', this.usage, this.vendorData());
  }

  private addMessage({ content, refusal, reasoning, reasoning_content, tool_calls }: Message): void {
    // A server that sends both names sends the same words in each.
    if (typeof reasoning_content === 'string' && reasoning_content) {
      this.output.write('reasoning', reasoning_content);
      this.reasoningContent += reasoning_content;
    } else if (typeof reasoning === 'string') {
      this.output.write('reasoning', reasoning);
    }

    if (typeof content === 'string') this.output.write('text', content);
    else if (Array.isArray(content)) this.output.write('text', content.map(textOfPart).join(''));
    if (typeof refusal === 'string') this.output.write('text', refusal);

    if (Array.isArray(tool_calls)) {
      this.toolCalls ??= new ToolCallJoiner(this.output);
      for (const fragment of tool_calls) this.toolCalls.add(fragment);
    }
  }

  private vendorData(): ChatVendorData | undefined {
    const extraContent = this.toolCalls?.extraContent;
    if (!extraContent && !this.reasoningContent) return undefined;
    return { author: this.author, reasoningContent: this.reasoningContent || undefined, extraContent };
  }
}

function tokens(count: unknown): number {
  return typeof count === 'number' && Number.isSafeInteger(count) && count > 0 ? count : 0;
}

function textOfPart(part: unknown): string {
  return isObject(part) && typeof part.text === 'string' ? part.text : '';
}
