import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Delta, Model, ModelRequest } from '@gatehouse/core';
import { type FakeServer, startFakeServer } from '../fake-server.js';

export interface WireCall {
  path: string;
  headers: IncomingHttpHeaders;
  body: unknown;
  socket: Socket | null;
  /** The response is over, whichever side ended it. */
  closed: boolean;
}

/** A model's server whose bytes the test writes itself, in any vendor's format. */
export interface ModelWire extends FakeServer {
  calls: WireCall[];
  answer: (response: ServerResponse) => unknown;
}

export async function startModelWire(): Promise<ModelWire> {
  const server = await startFakeServer(async ({ url, headers, body }, response) => {
    const path = url.pathname + url.search;
    const call: WireCall = { path, headers, body: JSON.parse(body), socket: response.socket, closed: false };
    response.once('close', () => (call.closed = true));
    wire.calls.push(call);
    await wire.answer(response);
  });
  const wire: ModelWire = { ...server, calls: [], answer: (response) => response.writeHead(501).end() };
  return wire;
}

/** Server-sent events. A string is sent as it is, and anything else as JSON. */
export function dataEvents(...events: unknown[]): string {
  return events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
}

export function openEventStream(response: ServerResponse): ServerResponse {
  return response.writeHead(200, { 'content-type': 'text/event-stream' });
}

/** Writes the text again and again, until the client hangs up. */
export function flood(response: ServerResponse, text: string): void {
  if (!response.destroyed) response.write(text, () => setImmediate(flood, response, text));
}

/** Says hello to a model, unless the request says otherwise. */
export async function askModel(model: Model, request: Partial<ModelRequest> = {}) {
  const deltas: Delta[] = [];
  const reply = await model.complete({
    entries: [{ role: 'user', text: 'hello' }],
    tools: [],
    identity: {
      person: { id: 'ada', name: 'Ada' },
      workspace: 'default',
      groups: [],
      connection: 'test',
      thread: 'thread',
    },
    signal: new AbortController().signal,
    onDelta: (delta) => deltas.push(delta),
    ...request,
  });
  return { ...reply, deltas };
}
