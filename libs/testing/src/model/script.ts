import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { ChatCompletionCreateParams } from 'openai/resources/chat/completions';
import { sendJson } from '../fake-server.js';

interface Scene {
  /** A string is streamed word by word. With an error `status`, it is the error's message. */
  text?: string | AsyncIterable<string>;
  reasoning?: string;
  /** `arguments` that are a string are sent as they are, and anything else as JSON. */
  toolCalls?: { name: string; arguments: unknown; id?: string }[];
  status?: number;
  headers?: Record<string, string>;
  /** After the output, in place of a proper end: say nothing more, close the connection, or send an error event. */
  ending?: 'stall' | 'cut' | 'error';
}

export type ModelScript = string | Scene;

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const SCRIPTED_ERROR = 'The fake model was told to fail.';

export function sendError(response: ServerResponse, status: number, message: string, headers?: Record<string, string>) {
  sendJson(response, status, errorBody(status, message), headers);
}

export async function play(script: ModelScript, request: ChatCompletionCreateParams, response: ServerResponse) {
  const scene: Scene = typeof script === 'string' ? { text: script } : script;
  if (scene.status !== undefined && scene.status !== 200) {
    sendError(response, scene.status, typeof scene.text === 'string' ? scene.text : SCRIPTED_ERROR, scene.headers);
    return;
  }

  await (request.stream ? stream : answerWhole)(scene, request, response);
  if (scene.ending === 'cut') response.socket?.end();
}

async function stream(scene: Scene, request: ChatCompletionCreateParams, response: ServerResponse) {
  const head = headOf(request, 'chat.completion.chunk');
  const send = (data: object) => response.write(`data: ${JSON.stringify(data)}\n\n`);
  const sendDelta = (delta: object, finish_reason: string | null = null) =>
    send({ ...head, choices: [{ index: 0, delta, finish_reason }] });

  response.writeHead(200, { 'content-type': 'text/event-stream', ...scene.headers });
  sendDelta({ role: 'assistant', content: '' });
  if (scene.reasoning) sendDelta({ reasoning_content: scene.reasoning });
  for await (const content of piecesOf(scene)) {
    if (response.destroyed) return;
    sendDelta({ content });
  }
  for (const [index, call] of callsOf(scene).entries()) {
    sendDelta({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] });
    sendDelta({ tool_calls: [{ index, function: { arguments: call.function.arguments } }] });
  }

  if (scene.ending === 'error') {
    send(errorBody(500, SCRIPTED_ERROR));
    response.end();
  }
  if (scene.ending) return;
  sendDelta({}, finishReasonOf(scene));
  if (request.stream_options?.include_usage) send({ ...head, choices: [], usage: USAGE });
  response.end('data: [DONE]\n\n');
}

async function answerWhole(scene: Scene, request: ChatCompletionCreateParams, response: ServerResponse) {
  const content = (await Array.fromAsync(piecesOf(scene))).join('');
  if (scene.ending === 'error') sendJson(response, 200, errorBody(500, SCRIPTED_ERROR), scene.headers);
  if (scene.ending) return;
  const tool_calls = scene.toolCalls && callsOf(scene);
  const message = { role: 'assistant', content, reasoning_content: scene.reasoning, tool_calls };
  const choices = [{ index: 0, message, finish_reason: finishReasonOf(scene) }];
  sendJson(response, 200, { ...headOf(request, 'chat.completion'), choices, usage: USAGE }, scene.headers);
}

function headOf({ model }: ChatCompletionCreateParams, object: string) {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model };
}

async function* piecesOf({ text }: Scene): AsyncIterable<string> {
  if (text) yield* typeof text === 'string' ? text.split(/(?= )/) : text;
}

function callsOf({ toolCalls = [] }: Scene) {
  return toolCalls.map(({ id = `call_${randomUUID().slice(-12)}`, name, arguments: input }) => ({
    id,
    type: 'function',
    function: { name, arguments: typeof input === 'string' ? input : JSON.stringify(input) },
  }));
}

function finishReasonOf({ toolCalls }: Scene) {
  return toolCalls?.length ? 'tool_calls' : 'stop';
}

function errorBody(status: number, message: string) {
  return { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', code: null } };
}
