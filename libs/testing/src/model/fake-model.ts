import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { messageOf, parseJson } from '@gatehouse/core';
import type { ChatCompletionCreateParams } from 'openai/resources/chat/completions';
import type { FakeFile } from '../fake-platform.js';
import { type FakeCall, formOf, sendJson, startFakeServer } from '../fake-server.js';
import { refusalOf } from './refusal.js';
import { type ModelScript, play, sendError } from './script.js';

const RECORDING = /\.(flac|m4a|mp3|mp4|mpeg|mpga|oga|ogg|wav|webm)$/;

export type FakeModelRequest = ChatCompletionCreateParams & { headers: IncomingHttpHeaders };

export interface FakeModel {
  /** Ends in `/v1`. */
  url: string;
  /** Oldest first, the refused ones too. */
  requests: FakeModelRequest[];
  /** Why each request that was answered with 400 was refused. */
  refusals: string[];
  /** When set, any other key is answered with 401. */
  apiKey?: string;
  respond: (request: FakeModelRequest) => ModelScript | Promise<ModelScript>;
  /** The recordings that it was asked to transcribe. */
  recordings: FakeFile[];
  /** What it hears in each. Without this it refuses them. */
  hears?: string;
  /** How many calls neither side has ended yet. */
  open(): number;
  close(): Promise<void>;
}

export function lastUserText({ messages }: FakeModelRequest): string {
  const content = messages.findLast((message) => message.role === 'user')?.content ?? '';
  return typeof content === 'string' ? content : content.map((part) => ('text' in part ? part.text : '')).join('');
}

/** A chat-completions server that is as strict as OpenAI's. */
export async function startFakeModel(options: Partial<Pick<FakeModel, 'apiKey' | 'respond'>> = {}): Promise<FakeModel> {
  const unfinished = new Set<ServerResponse>();

  async function transcribe(call: FakeCall, response: ServerResponse) {
    const form = await formOf(call);
    const file = form.file as FakeFile;
    model.recordings.push(file);
    if (!form.model || !RECORDING.test(file.name) || model.hears === undefined)
      return sendError(response, 400, 'Invalid file format.');
    sendJson(response, 200, { text: model.hears });
  }

  async function serve(call: FakeCall, response: ServerResponse) {
    const { method, url, headers, body } = call;
    const route = `${method} ${url.pathname}`;
    const parsed = parseJson(body);
    const request = { ...(parsed as ChatCompletionCreateParams), headers };
    const isCompletion = route === 'POST /v1/chat/completions';
    if (isCompletion) model.requests.push(request);

    if (model.apiKey !== undefined && headers.authorization !== `Bearer ${model.apiKey}`) {
      return sendError(response, 401, `Incorrect API key provided: ${headers.authorization ?? 'none'}.`);
    }
    if (route === 'GET /v1/models') {
      return sendJson(response, 200, { object: 'list', data: [{ id: 'fake', object: 'model' }] });
    }
    if (route === 'POST /v1/audio/transcriptions') return transcribe(call, response);
    if (!isCompletion) return sendError(response, 404, `There is no ${route}.`);

    const refusal = refusalOf(parsed);
    if (refusal) {
      model.refusals.push(refusal);
      return sendError(response, 400, refusal);
    }
    unfinished.add(response);
    response.once('close', () => unfinished.delete(response));
    await play(await model.respond(request), request, response);
  }

  const server = await startFakeServer((call, response) =>
    serve(call, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else sendError(response, 500, messageOf(error));
    }),
  );
  const model: FakeModel = {
    url: `${server.url}/v1`,
    requests: [],
    refusals: [],
    recordings: [],
    apiKey: options.apiKey,
    respond: options.respond ?? ((request) => `echo: ${lastUserText(request)}`),
    open: () => unfinished.size,
    close: () => server.close(),
  };
  return model;
}
