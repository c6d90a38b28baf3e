import { getEventListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Model } from '@gatehouse/core';
import {
  askModel,
  dataEvents,
  flood,
  type ModelWire,
  openEventStream,
  sendJson,
  startModelWire,
  until,
} from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import * as fc from 'fast-check';
import OpenAI from 'openai';
import { createModel } from '../index.js';

const DONE = '[DONE]';
const HEAD = { id: 'c', object: 'chat.completion.chunk', created: 1, model: 'small' };
const USAGE = { prompt_tokens: 7, completion_tokens: 3, total_tokens: 10 };

const chunk = (delta: object, finish_reason: string | null = null) => ({
  ...HEAD,
  choices: [{ index: 0, delta, finish_reason }],
});
const says = (content: string) => chunk({ role: 'assistant', content });
const fragment = (index?: number, id?: string, name?: string, input?: unknown) =>
  chunk({ tool_calls: [{ index, id, type: id && 'function', function: { name, arguments: input } }] });

let wire: ModelWire;
let model: Model;
beforeEach(async () => {
  wire = await startModelWire();
  model = await createModel({ provider: 'openai', name: 'small', baseUrl: wire.url, apiKey: () => 'secret' });
});
afterEach(() => wire.close());

function answered(body: string, type = 'text/event-stream') {
  wire.answer = (response) => response.writeHead(200, { 'content-type': type }).end(body);
  return askModel(model);
}
const streamed = (...events: unknown[]) => answered(dataEvents(...events));

describe('on the same bytes as the openai package', () => {
  const events = dataEvents(
    says(''),
    says('Grüße, 世界 '),
    says('👩‍👩‍👧\n\ndata: [DONE]'),
    fragment(0, 'a', 'weather', ''),
    fragment(1, 'b', 'clock', '{"zone"'),
    fragment(0, undefined, undefined, '{"city":"Zür'),
    fragment(1, undefined, undefined, ':"東京"}'),
    fragment(0, undefined, undefined, 'ich"}'),
    chunk({}, 'tool_calls'),
    { ...HEAD, choices: [], usage: USAGE },
    DONE,
  );

  it.each([
    ['LF', events],
    ['CRLF', events.replaceAll('\n', '\r\n')],
    ['comments', `: waiting\n\n${events.replaceAll('\n\n', '\n\n: ping\n\n')}`],
    ['no space after the colon', events.replace(/^data: /gm, 'data:')],
  ])('reads the same reply from a stream with %s, wherever it is cut', async (_, text) => {
    const bytes = Buffer.from(text);
    const reference = new OpenAI({ baseURL: wire.url, apiKey: 'secret', maxRetries: 0 });
    const sizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });

    const agrees = fc.asyncProperty(sizes, async (cuts) => {
      wire.answer = (response) => {
        openEventStream(response);
        // Each write is an HTTP chunk of its own, and reaches the client as one piece.
        for (let at = 0, n = 0; at < bytes.length; n++)
          response.write(bytes.subarray(at, (at += cuts[n % cuts.length])));
        response.end();
      };
      const { choices, usage } = await reference.chat.completions
        .stream({ model: 'small', messages: [] })
        .finalChatCompletion();
      const { content, tool_calls } = choices[0].message;
      const ours = await askModel(model);

      expect(ours.entry).toEqual({
        role: 'assistant',
        text: content,
        toolCalls: tool_calls?.map((call: any) => ({ id: call.id, ...call.function })),
      });
      expect(ours.usage).toEqual({ inputTokens: usage?.prompt_tokens, outputTokens: usage?.completion_tokens });
      expect(ours.deltas.map((delta) => (delta.type === 'text' ? delta.text : '')).join('')).toBe(content);
    });
    await fc.assert(agrees, { seed: 7, numRuns: 25, examples: [[[1]], [[bytes.length]]] });
  });
});

describe('output', () => {
  it('reports reasoning under either name, once, and keeps it out of the text', async () => {
    const both = chunk({ reasoning: 'two', reasoning_content: 'two' });
    const { entry, deltas } = await streamed(says(''), chunk({ reasoning: 'one' }), both, says('hi'), DONE);
    expect(entry).toEqual({ role: 'assistant', text: 'hi' });
    expect(deltas).toEqual([
      { type: 'reasoning', text: 'one' },
      { type: 'reasoning', text: 'two' },
      { type: 'text', text: 'hi' },
    ]);
  });

  it.each([
    ['a refusal', dataEvents(chunk({ content: null, refusal: 'no' }), DONE)],
    ['content in parts', dataEvents(chunk({ content: [{ type: 'text', text: 'no' }] }), DONE)],
    ['a finish reason with no [DONE]', dataEvents(chunk({ content: 'no' }, 'stop'))],
    ['[DONE] with no finish reason', dataEvents(says('no'), DONE)],
    ['[DONE] with no blank line after it', dataEvents(says('no'), DONE).trimEnd()],
    ['events after [DONE]', dataEvents(says('no'), DONE, says('more'))],
    ['chunks with nothing in them', dataEvents('', {}, { choices: [null] }, says('no'), DONE)],
    ['one JSON document called a stream', JSON.stringify({ choices: [{ message: { content: 'no' } }] })],
  ])('reads the text of %s', async (_, body) => {
    expect((await answered(body)).entry.text).toBe('no');
  });

  it('reads a stream that is called JSON', async () => {
    expect((await answered(dataEvents(says('hi'), DONE), 'application/json')).entry.text).toBe('hi');
  });

  it('reads the plain JSON of a server that does not stream', async () => {
    const tool_calls = ['a', 'b'].map((id) => ({ id, function: { name: 'look', arguments: '{}' } }));
    const whole = { choices: [{ message: { content: 'hi', tool_calls } }], usage: USAGE };
    expect(await answered(`\n\n${JSON.stringify(whole)}`, 'application/json')).toMatchObject({
      entry: { text: 'hi', toolCalls: [{ id: 'a' }, { id: 'b' }] },
      usage: { inputTokens: 7, outputTokens: 3 },
      deltas: [{ text: 'hi' }, { index: 0, name: 'look' }, { index: 1, name: 'look' }],
    });
  });

  it('marks an answer that met the output limit, and does not complete its call', async () => {
    const reply = await streamed(says('hi'), fragment(0, 'a', 'wipe', ''), chunk({}, 'length'), DONE);
    expect(reply).toMatchObject({ truncated: true, entry: { text: 'hi', toolCalls: [{ arguments: '' }] } });
  });
});

describe('tool calls', () => {
  const _ = undefined;

  it.each([
    [
      'omits the index',
      [
        [_, 'a', 'f', '{"n"'],
        [_, _, _, ':1}'],
        [_, 'b', 'f', '{"n":2}'],
      ],
    ],
    [
      'interleaves by id',
      [
        [_, 'a', 'f', '{"n"'],
        [_, 'b', 'f', '{"n":2}'],
        [_, 'a', _, ':1}'],
      ],
    ],
    [
      'omits the id',
      [
        [0, _, 'f', '{"n":1}'],
        [1, _, 'f', '{"n":2}'],
      ],
    ],
    [
      'omits both',
      [
        [_, _, 'f', '{"n":1}'],
        [_, _, 'f', ''],
        [_, _, _, '{"n":2}'],
      ],
    ],
    [
      'gives each call index 0',
      [
        [0, 'a', 'f', '{"n":1}'],
        [0, 'b', 'f', '{"n":2}'],
      ],
    ],
    [
      'gives each call one id',
      [
        [1, 'a', 'f', '{"n":1}'],
        [2, 'a', 'f', '{"n":2}'],
      ],
    ],
    [
      'repeats the name',
      [
        [0, 'a', 'f', '{"n"'],
        [0, 'a', 'f', ':1}'],
        [0, 'a', 'f', ''],
        [1, 'b', 'f', '{"n":2}'],
      ],
    ],
    [
      'sends the name late',
      [
        [0, 'a', _, '{"n"'],
        [0, _, 'f', ':1}'],
        [1, 'b', 'f', '{"n":2}'],
      ],
    ],
    [
      'sends objects as arguments',
      [
        [0, 'a', 'f', { n: 1 }],
        [1, 'b', 'f', { n: 2 }],
      ],
    ],
  ])('are joined when the server %s', async (_habit, fragments: any[][]) => {
    const { entry, deltas } = await streamed(...fragments.map((parts) => fragment(...parts)), DONE);
    expect(entry.toolCalls).toEqual(
      [1, 2].map((n) => ({ id: expect.any(String), name: 'f', arguments: `{"n":${n}}` })),
    );
    expect(new Set(entry.toolCalls?.map((call) => call.id)).size).toBe(2);
    expect(deltas.filter((delta) => 'name' in delta)).toMatchObject(
      entry.toolCalls!.map(({ id }, index) => ({ id, index })),
    );
  });

  it('have an empty object for no arguments, and their signature goes back with them', async () => {
    const extra_content = { google: { thought_signature: 'signed' } };
    const { entry } = await streamed(
      chunk({ tool_calls: [{ id: 'a', function: { name: 'f' }, extra_content }] }),
      DONE,
    );
    expect(entry.toolCalls).toEqual([{ id: 'a', name: 'f', arguments: '{}' }]);

    await askModel(model, { entries: [entry, { role: 'tool', callId: 'a', name: 'f', text: 'done' }] });
    expect(wire.calls[1].body).toHaveProperty('messages.0.tool_calls.0.extra_content', extra_content);
  });
});

describe('failures', () => {
  it.each([
    ['stops with no end', dataEvents(says('half')), 'broke off', true],
    ['stops inside an event', dataEvents(says('half')).slice(0, 30), 'broke off', true],
    ['is empty', '', 'broke off', true],
    ['holds an error', dataEvents(says('half'), { error: { code: 500 } }, DONE), 'reported an error', false],
    ['holds an error event', 'event: error\ndata: out of memory\n\n', 'reported an error', false],
    ['finishes with an error', dataEvents(chunk({}, 'error'), DONE), 'reported an error', false],
    ['is one JSON error', '{"error":"no such model"}', 'reported an error', false],
    ['is filtered', dataEvents(says('half'), chunk({}, 'content_filter'), DONE), 'content filter', false],
    ['holds broken JSON', dataEvents('{"choices', DONE), 'not an answer', false],
    ['is some other JSON', '{"status":"ok"}', 'not an answer', false],
  ])('fails when the stream %s', async (_, body, words, retryable) => {
    await expect(answered(body)).rejects.toMatchObject({
      message: expect.stringContaining(words),
      details: { retryable },
    });
  });

  it('takes a finish reason as the end even when the connection then breaks', async () => {
    wire.answer = (response) => openEventStream(response).write(dataEvents(chunk({ content: 'hi' }, 'stop')));
    const reply = await askModel(model, { onDelta: () => wire.calls[0].socket?.destroy() });
    expect(reply.entry.text).toBe('hi');
  });

  it.each([
    ['text', 'text/event-stream', '', dataEvents(says('x'.repeat(60_000)))],
    ['one line', 'text/event-stream', 'data: ', 'x'.repeat(60_000)],
    ['comments', 'text/event-stream', '', `: ${'x'.repeat(60_000)}\n\n`],
    ['tool calls', 'text/event-stream', '', dataEvents(fragment(0, undefined, 'f', '{}')).repeat(100)],
    ['a document', 'application/json', '{"a":"', 'x'.repeat(60_000)],
  ])('hangs up on a server that never stops sending %s', async (_, type, opening, filler) => {
    wire.answer = (response) => {
      response.writeHead(200, { 'content-type': type }).write(opening);
      flood(response, filler);
    };
    await expect(askModel(model)).rejects.toThrow('too large');
    await until(() => wire.calls[0].closed);
  });

  it('reads only the start of an error page that never stops', async () => {
    wire.answer = (response) => flood(response.writeHead(502), 'x'.repeat(5000));
    await expect(askModel(model)).rejects.toMatchObject({ details: { retryable: true, detail: 'x'.repeat(1000) } });
  });
});

describe('connections', () => {
  it('are used again after [DONE] and after a refusal', async () => {
    for (let round = 0; round < 10; round++) {
      await streamed(says('hi'), DONE);
      wire.answer = (response) => sendJson(response, 429, {});
      await expect(askModel(model)).rejects.toThrow('429');
      await nextTurn();
    }
    expect(new Set(wire.calls.map((call) => call.socket)).size).toBeLessThanOrEqual(2);
  });

  it('are closed when the server holds the response open after [DONE]', async () => {
    wire.answer = (response) => openEventStream(response).write(dataEvents(says('hi'), DONE));
    expect((await askModel(model)).entry.text).toBe('hi');
    await until(() => wire.calls[0].closed);
  });

  it('leave no listener on the signal', async () => {
    const { signal } = new AbortController();
    wire.answer = (response) => openEventStream(response).end(dataEvents(DONE));
    await askModel(model, { signal });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});
