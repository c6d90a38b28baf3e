import type { AssistantEntry, Entry, ModelRequest } from '@gatehouse/core';
import { askModel, dataEvents, type ModelWire, openEventStream, startModelWire } from '@gatehouse/testing';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { createModel } from '../index.js';

const hello: Entry = { role: 'user', text: 'hello' };
const tools = [
  { name: 'look', description: 'Looks', input: { type: 'object', properties: { at: { type: 'string' } } } },
];
const invalid = { invalidArguments: '{"at":' };
const foreignStep: Entry[] = [
  {
    role: 'assistant',
    text: ' ',
    toolCalls: [{ id: 'functions.look:0', name: 'look', arguments: invalid.invalidArguments }],
    vendor: {
      author: 'another/model',
      blocks: [{ type: 'call', metadata: { google: { thoughtSignature: 'theirs' } } }],
    },
  },
  { role: 'tool', callId: 'functions.look:0', name: 'look', text: 'bad input', isError: true },
];
const untidyHistory: Entry[] = [
  ...foreignStep,
  ...foreignStep,
  { role: 'assistant', text: 'sorry' },
  { role: 'user', text: 'one', speaker: 'Ada' },
  { role: 'assistant', text: '' },
  { role: 'user', text: '' },
];

let wire: ModelWire;
beforeAll(async () => {
  wire = await startModelWire();
});
afterAll(() => wire.close());

function asker(provider: 'anthropic' | 'google', name: string) {
  return async (events: unknown[], request?: Partial<ModelRequest>) => {
    wire.answer = (response) => openEventStream(response).end(dataEvents(...events));
    const model = await createModel({
      provider,
      name,
      baseUrl: `${wire.url}/v/`,
      apiKey: () => 'secret',
      maxOutputTokens: 99,
    });
    const reply = await askModel(model, request);
    return { ...reply, path: wire.calls.at(-1)?.path, sent: wire.calls.at(-1)?.body as any };
  };
}

/** The history after a step has been stored and its tools have run. */
function afterTools(entry: AssistantEntry): Entry[] {
  const results = entry.toolCalls!.map(({ id, name }): Entry => ({ role: 'tool', callId: id, name, text: 'found' }));
  return [hello, JSON.parse(JSON.stringify(entry)), ...results];
}

describe('anthropic', () => {
  const ask = asker('anthropic', 'claude-sonnet-4-5');
  const start = { type: 'message_start', message: { id: 'm', usage: { input_tokens: 7, cache_read_input_tokens: 2 } } };
  const message = (stop_reason: string, ...blocks: object[][]) => [
    start,
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 3 } },
    { type: 'message_stop' },
  ];
  const textBlock = [{ type: 'text', text: '' }, ...['Hi', ' Ada'].map((text) => ({ type: 'text_delta', text }))];
  const answer = message('end_turn', textBlock);

  it('streams text', async () => {
    expect(await ask(answer, { instructions: 'Be brief.' })).toMatchObject({
      entry: { text: 'Hi Ada' },
      deltas: [{ text: 'Hi' }, { text: ' Ada' }],
      usage: { inputTokens: 9, outputTokens: 3 },
      path: '/v/messages',
      sent: { system: [{ text: 'Be brief.' }], max_tokens: 99 },
    });
  });

  it('gives signed reasoning back in its place, until the turn is over', async () => {
    const redacted = { type: 'redacted_thinking', data: 'sealed' };
    const step = message(
      'tool_use',
      [
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: 'I should look' },
        { type: 'signature_delta', signature: 'signed' },
      ],
      textBlock,
      [redacted],
      [
        { type: 'tool_use', id: 't1', name: 'look', input: {} },
        ...['{"at":', '"sky"}'].map((partial_json) => ({ type: 'input_json_delta', partial_json })),
      ],
    );
    const { entry, deltas, sent } = await ask(step, { tools });
    expect(sent.tools).toMatchObject([{ name: 'look', input_schema: tools[0].input }]);
    expect(entry.toolCalls).toEqual([{ id: 't1', name: 'look', arguments: '{"at":"sky"}' }]);
    expect(deltas[0]).toEqual({ type: 'reasoning', text: 'I should look' });

    const next = await ask(answer, { tools, entries: afterTools(entry) });
    expect(next.sent.messages[1].content).toEqual([
      { type: 'thinking', thinking: 'I should look', signature: 'signed' },
      { type: 'text', text: 'Hi Ada' },
      redacted,
      { type: 'tool_use', id: 't1', name: 'look', input: { at: 'sky' } },
    ]);

    const later = await ask(answer, { tools, entries: [...afterTools(entry), next.entry, hello] });
    expect(later.sent.messages[1].content).toMatchObject([{ type: 'text' }, { type: 'tool_use' }]);
  });

  it('gets a history that it accepts', async () => {
    const step = (id: string) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'look', input: invalid }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: 'bad input', is_error: true }] },
    ];
    expect((await ask(answer, { tools, entries: untidyHistory })).sent.messages).toMatchObject([
      { role: 'user' },
      ...step('call00000'),
      ...step('call00001'),
      { role: 'assistant', content: [{ text: 'sorry' }] },
      { role: 'user', content: [{ text: 'Ada: one' }, { text: '(empty)' }] },
    ]);
  });

  it('tells the output limit from a refusal', async () => {
    expect((await ask(message('max_tokens', textBlock))).truncated).toBe(true);
    await expect(ask(message('refusal'))).rejects.toThrow('content filter');
  });

  it.each([0, 3])('may be retried when it is overloaded after %d events', async (count) => {
    const error = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
    await expect(ask([...answer.slice(0, count), error])).rejects.toMatchObject({
      message: "the model's server failed (529)",
      details: { retryable: true, detail: expect.stringContaining('Overloaded') },
    });
  });
});

describe('google', () => {
  const ask = asker('google', 'gemini-3-pro-preview');
  const chunk = (parts: object[], finishReason?: string) => ({
    candidates: [{ content: { role: 'model', parts }, finishReason }],
    usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 3, thoughtsTokenCount: 2 },
  });
  const answer = [chunk([{ text: 'hm', thought: true }, { text: 'Hi' }]), chunk([{ text: ' Ada' }], 'STOP')];

  it('streams text and thoughts', async () => {
    expect(await ask(answer, { instructions: 'Be brief.' })).toMatchObject({
      entry: { text: 'Hi Ada' },
      deltas: [{ type: 'reasoning', text: 'hm' }, { text: 'Hi' }, { text: ' Ada' }],
      usage: { inputTokens: 7, outputTokens: 5 },
      path: '/v/models/gemini-3-pro-preview:streamGenerateContent?alt=sse',
      sent: { systemInstruction: { parts: [{ text: 'Be brief.' }] }, generationConfig: { maxOutputTokens: 99 } },
    });
  });

  it('gives a thought signature back with its call, and the results in one message', async () => {
    const signed = { functionCall: { name: 'look', args: { at: 'sky' } }, thoughtSignature: 'signed' };
    const { entry } = await ask([chunk([{ text: 'Wait' }, signed, { functionCall: { name: 'look' } }], 'STOP')], {
      tools,
    });
    expect(entry.toolCalls).toMatchObject([{ arguments: '{"at":"sky"}' }, { arguments: '{}' }]);

    const [, step, results] = (await ask(answer, { tools, entries: afterTools(entry) })).sent.contents;
    const result = { functionResponse: { name: 'look', response: { content: 'found' } } };
    expect(step.parts).toMatchObject([{ text: 'Wait' }, signed, { functionCall: { args: {} } }]);
    expect(step.parts[2]).not.toHaveProperty('thoughtSignature');
    expect(results.parts).toMatchObject([result, result]);
  });

  it('gets a history that it accepts', async () => {
    const step = [
      {
        role: 'model',
        parts: [{ functionCall: { args: invalid }, thoughtSignature: 'skip_thought_signature_validator' }],
      },
      { role: 'user', parts: [{ functionResponse: { response: { error: 'bad input' } } }] },
    ];
    const { contents } = (await ask(answer, { tools, entries: untidyHistory })).sent;
    expect(contents.slice(0, 5)).toMatchObject([{ role: 'user' }, ...step, ...step]);
    expect(contents.slice(5)).toEqual([
      { role: 'model', parts: [{ text: 'sorry' }] },
      { role: 'user', parts: [{ text: 'Ada: one' }, { text: '(empty)' }] },
    ]);
  });

  it('marks an answer that met the output limit', async () => {
    expect((await ask([chunk([{ text: 'Hi' }], 'MAX_TOKENS')])).truncated).toBe(true);
  });

  it.each([
    [{ error: { code: 503, status: 'UNAVAILABLE', message: 'Overloaded' } }, 'server failed (503)'],
    [{ promptFeedback: { blockReason: 'SAFETY' } }, 'content filter'],
    [chunk([], 'MALFORMED_FUNCTION_CALL'), 'reported an error'],
    ['{"candidates', 'not an answer'],
  ])('fails when the stream goes on with %j', async (event, words) => {
    await expect(ask([answer[0], event])).rejects.toThrow(words);
  });
});
