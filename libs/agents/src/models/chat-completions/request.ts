import type { AssistantEntry, Entry, FileRef, JsonObject, ModelRequest, ModelSettings } from '@gatehouse/core';
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import { placeOf } from '../file-body.js';
import { acceptableHistory, authorOf } from '../history.js';

// OpenAI refuses a longer one.
const CALL_ID = /^.{1,40}$/;

/** What thinking models want back beside their tool calls: DeepSeek its reasoning, Gemini its signatures. */
export type ChatVendorData = {
  author: string;
  reasoningContent?: string;
  /** By the call's position. */
  extraContent?: Record<string, JsonObject>;
};

export function requestBody(settings: ModelSettings, request: ModelRequest): ChatCompletionCreateParamsStreaming {
  const messages = acceptableHistory(request.entries, authorOf(settings), CALL_ID).map(toMessage);
  if (request.instructions) messages.unshift({ role: 'system', content: request.instructions });

  const body: ChatCompletionCreateParamsStreaming = {
    model: settings.name,
    messages,
    stream: true,
    stream_options: { include_usage: true },
    temperature: settings.temperature,
  };
  // OpenAI's reasoning models refuse the old name, and many other servers do not know the new one.
  body[settings.provider === 'openai' ? 'max_completion_tokens' : 'max_tokens'] = settings.maxOutputTokens;
  if (request.tools.length > 0) {
    body.tools = request.tools.map(({ name, description, input }) => ({
      type: 'function',
      function: { name, description, parameters: input },
    }));
  }
  return body;
}

function toMessage(entry: Entry): ChatCompletionMessageParam {
  if (entry.role === 'tool') return { role: 'tool', tool_call_id: entry.callId, content: entry.text };
  if (entry.role === 'assistant' && entry.toolCalls) return toCallingMessage(entry);
  if (entry.role === 'user' && entry.files?.length)
    return { role: 'user', content: [{ type: 'text', text: entry.text }, ...entry.files.map(toFilePart)] };
  return { role: entry.role, content: entry.text };
}

function toFilePart(file: FileRef): ChatCompletionContentPart {
  const url = `data:${file.type};base64,${placeOf(file)}`;
  return file.kind === 'image'
    ? { type: 'image_url', image_url: { url } }
    : { type: 'file', file: { filename: file.name, file_data: url } };
}

function toCallingMessage(entry: AssistantEntry): ChatCompletionAssistantMessageParam & { reasoning_content?: string } {
  const vendor = entry.vendor as ChatVendorData | undefined;
  return {
    role: 'assistant',
    content: entry.text || null,
    reasoning_content: vendor?.reasoningContent,
    tool_calls: entry.toolCalls?.map((call, position) => ({
      id: call.id,
      type: 'function',
      function: { name: call.name, arguments: call.arguments },
      extra_content: vendor?.extraContent?.[position],
    })),
  };
}
