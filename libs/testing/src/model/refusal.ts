import { isObject } from '@gatehouse/core';
import type { ChatCompletionCreateParams, ChatCompletionMessageParam } from 'openai/resources/chat/completions';

const TOOL_NAME = /^[\w-]{1,64}$/;

/** Why OpenAI would answer this body with 400, if it would. */
export function refusalOf(body: unknown): string | undefined {
  if (!isObject(body)) return 'The body is not a JSON object.';
  const { messages, tools } = body as Partial<ChatCompletionCreateParams>;
  if (!Array.isArray(messages) || messages.length === 0) return '"messages" must hold at least one message.';
  if (tools?.length === 0) return '"tools" must not be an empty list.';

  const calls = messages.flatMap((message) => (message.role === 'assistant' && message.tool_calls) || []);
  for (const tool of [...(tools ?? []), ...calls]) {
    const name = tool.type === 'function' ? tool.function.name : '';
    if (!TOOL_NAME.test(name)) return `The tool name "${name}" does not match ${TOOL_NAME.source}.`;
  }
  return faultInOrder(messages);
}

function faultInOrder(messages: ChatCompletionMessageParam[]): string | undefined {
  let unanswered = new Set<string>();
  for (const message of messages) {
    if (message.role === 'tool') {
      if (!unanswered.delete(message.tool_call_id)) return `The tool message "${message.tool_call_id}" has no call.`;
      continue;
    }
    if (unanswered.size > 0) break;
    const calls = message.role === 'assistant' ? message.tool_calls : undefined;
    if (calls?.length === 0) return '"tool_calls" must not be an empty list.';
    if (!calls && (message.content ?? null) === null) return `A message of the role "${message.role}" has no content.`;
    unanswered = new Set(calls?.map((call) => call.id));
  }
  return unanswered.size > 0 ? `These tool calls have no tool message: ${[...unanswered].join(', ')}.` : undefined;
}
