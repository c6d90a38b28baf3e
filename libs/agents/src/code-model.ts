import { randomUUID } from 'node:crypto';
import { FaultyBot } from '@gatehouse/config';
import {
  AgentFailure,
  type Entry,
  filesIn,
  type Identity,
  isObject,
  type JsonObject,
  type Model,
  type ModelReply,
  type ModelRequest,
  type ReadableFile,
  type ToolCall,
} from '@gatehouse/core';
import { readableFile } from './files/readable.js';
import { faultNote, fileLabel } from './files/showing.js';
import { importDefault, untilAborted } from './user-code.js';

const MAX_ANSWER_CHARACTERS = 4_000_000;

/** What the function in `agent.ts` is given. */
export interface AgentInput extends Identity {
  /** The latest thing that the person wrote or said. Where they sent only files, it names them. */
  text: string;
  /** The files that came with it, and with any unanswered message just before it. */
  files: ReadableFile[];
  /** The thread so far, oldest first. After a tool call it ends with the results. */
  messages: Entry[];
  instructions?: string;
  params?: JsonObject;
  signal: AbortSignal;
}

export type AgentOutput = string | { tool: string; input?: JsonObject };
export type AgentFunction = (
  input: AgentInput,
) => AgentOutput | Promise<AgentOutput> | Iterable<AgentOutput> | AsyncIterable<AgentOutput>;

const isIterable = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === 'object' && value !== null && (Symbol.asyncIterator in value || Symbol.iterator in value);

function latestQuestion({ entries, files: reader }: ModelRequest): Pick<AgentInput, 'text' | 'files'> {
  const last = entries.findLastIndex(({ role }) => role === 'user');
  const entry = entries[last];
  if (entry?.role !== 'user' || !reader) return { text: entry?.text ?? '', files: [] };
  const first = entries.findLastIndex(({ role }, position) => position < last && role !== 'user') + 1;
  const files = filesIn(entries.slice(first, last + 1));
  // Whether the code made use of a file is its own affair.
  for (const file of files) file.used = true;
  const notes = [...files.map((file) => `[${fileLabel(file)}]`), ...(entry.fileFaults ?? []).map(faultNote)];
  return { text: entry.text || notes.join('\n'), files: files.map((file) => readableFile(file, reader)) };
}

async function callAgent(agent: AgentFunction, request: ModelRequest): Promise<ModelReply> {
  const { entries, identity, instructions, params, signal } = request;
  const result = await agent({
    ...identity,
    ...latestQuestion(request),
    messages: structuredClone(entries).map(({ ran: _ran, ...entry }: Entry & { ran?: unknown }) => entry),
    instructions,
    params,
    signal,
  });

  let text = '';
  const toolCalls: ToolCall[] = [];
  for await (const output of isIterable(result) ? result : [result]) {
    signal.throwIfAborted();
    if (typeof output === 'string') {
      text += output;
      if (text.length > MAX_ANSWER_CHARACTERS) throw new AgentFailure('agent.ts gave an answer that is too long');
      if (output) request.onDelta({ type: 'text', text: output });
    } else if (isObject(output) && typeof output.tool === 'string') {
      const call = { id: `call_${randomUUID()}`, name: output.tool, arguments: JSON.stringify(output.input ?? {}) };
      request.onDelta({ type: 'toolCall', index: toolCalls.push(call) - 1, ...call });
    } else {
      throw new AgentFailure('agent.ts gave something that is neither text nor a tool call');
    }
  }
  return { entry: { role: 'assistant', text, ...(toolCalls.length > 0 && { toolCalls }) } };
}

/** An agent in code takes the model's place in the loop, and so has the same limits, history and checkpoints. */
export async function loadCodeModel(folder: string, file: string): Promise<Model> {
  const agent = await importDefault(folder, file);
  if (typeof agent !== 'function') {
    const fix = 'Write: export default async function ({ text }) { return "..."; }';
    throw new FaultyBot([{ file: 'agent.ts', problem: 'Its default export is not a function.', fix }]);
  }
  return {
    readsFiles: true,
    complete: (request) =>
      untilAborted(request.signal, callAgent(agent as AgentFunction, request)).catch((error: unknown) => {
        if (request.signal.aborted || error instanceof AgentFailure) throw error;
        throw new AgentFailure('agent.ts threw an error', {
          detail: error instanceof Error ? error.stack : String(error),
        });
      }),
  };
}
