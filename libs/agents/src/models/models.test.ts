import { AgentFailure, type Model } from '@gatehouse/core';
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
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { createModel } from './index.js';

const KEY = 'sk-very-secret';

const WIRES = [
  {
    provider: 'openai-compatible',
    keyHeader: 'authorization',
    opening: [],
    says: (content: string) => ({ choices: [{ delta: { content } }] }),
  },
  {
    provider: 'anthropic',
    keyHeader: 'x-api-key',
    opening: [
      { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ],
    says: (text: string) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } }),
  },
  {
    provider: 'google',
    keyHeader: 'x-goog-api-key',
    opening: [],
    says: (text: string) => ({ candidates: [{ content: { role: 'model', parts: [{ text }] } }] }),
  },
] as const;

describe.each(WIRES)('$provider', ({ provider, keyHeader, opening, says }) => {
  const halfAnAnswer = dataEvents(...opening, says('one'), says('two'));
  let wire: ModelWire;
  let model: Model;
  let key: string | undefined;

  beforeEach(async () => {
    key = KEY;
    wire = await startModelWire();
    wire.answer = (response) => openEventStream(response).write(halfAnAnswer);
    model = await createModel({ provider, name: 'small', baseUrl: wire.url, apiKey: () => key });
  });
  afterEach(async () => {
    jest.restoreAllMocks();
    await wire.close();
  });

  async function failure(request?: Parameters<typeof askModel>[1]) {
    const error = await askModel(model, request).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(AgentFailure);
    return { message: error.message, ...error.details };
  }

  it('asks for the key at each call, and takes none from the environment', async () => {
    const names = ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'GOOGLE_GENERATIVE_AI_API_KEY'];
    jest.replaceProperty(process, 'env', Object.fromEntries(names.map((name) => [name, 'ambient'])));
    wire.answer = (response) => sendJson(response, 401, {});
    for (key of ['first', 'second', undefined]) await failure();

    const sent = wire.calls.map(({ headers }) => String(headers[keyHeader] ?? '').replace('Bearer ', ''));
    expect(sent).toEqual(['first', 'second', '']);
    expect(JSON.stringify(wire.calls[2].headers)).not.toContain('ambient');
  });

  it('names a refused key as the cause, and never repeats it', async () => {
    wire.answer = (response) => sendJson(response, 401, { error: `Bad key ${KEY}` });
    expect(await failure()).toEqual({
      message: 'the model refused the API key (401)',
      retryable: false,
      detail: '{"error":"Bad key [key]"}',
    });
  });

  it('does not send a key with a line break in it', async () => {
    key = 'two\nlines';
    expect((await failure()).message).toContain('cannot be sent');
    expect(wire.calls).toEqual([]);
  });

  it.each([408, 409, 429, 500, 503, 529])('may be retried after %d, when the server says', async (status) => {
    wire.answer = (response) => sendJson(response, status, {}, { 'retry-after': '3' });
    expect(await failure()).toMatchObject({ retryable: true, retryAfterMs: 3000 });
  });

  it('reads a wait that is given in the body', async () => {
    wire.answer = (response) => sendJson(response, 429, { error: { details: [{ retryDelay: '34s' }] } });
    expect(await failure()).toMatchObject({ retryable: true, retryAfterMs: 34_000 });
  });

  it.each([
    [429, { code: 'insufficient_quota' }, "the model's quota or credit is used up"],
    [429, { quotaId: 'GenerateRequestsPerDayPerProject' }, "the model's quota or credit is used up"],
    [400, { message: 'Your credit balance is too low' }, "the model's quota or credit is used up"],
    [400, { reason: 'API_KEY_INVALID' }, 'the model refused the API key'],
    [400, { code: 'context_length_exceeded' }, 'the conversation is too long for the model'],
    [400, {}, 'the model refused the request'],
    [404, {}, "the model's name or base URL is wrong"],
  ])('is not retried after %d with %j', async (status, error, cause) => {
    wire.answer = (response) => sendJson(response, status, { error });
    expect(await failure()).toMatchObject({ message: `${cause} (${status})`, retryable: false });
  });

  it('follows no redirect', async () => {
    wire.answer = (response) => response.writeHead(307, { location: `${wire.url}/elsewhere` }).end();
    expect((await failure()).message).toContain('redirects');
    expect(wire.calls).toHaveLength(1);
  });

  it.each([
    [502, 'server failed (502)', true],
    [200, 'check the base URL', false],
  ])('keeps an HTML page with status %d out of the message', async (status, words, retryable) => {
    const detail = '<html>Sign in</html>';
    wire.answer = (response) => response.writeHead(status, { 'content-type': 'text/html' }).end(detail);
    expect(await failure()).toMatchObject({ message: expect.stringContaining(words), retryable, detail });
  });

  it('may be retried when the server drops the connection', async () => {
    wire.answer = (response) => response.destroy();
    expect(await failure()).toMatchObject({ message: "the model's server cannot be reached", retryable: true });
  });

  it('may be retried when the answer breaks off, cleanly or not', async () => {
    const brokeOff = { message: "the model's answer broke off before its end", retryable: true };
    expect(await failure({ onDelta: () => wire.calls[0].socket?.destroy() })).toMatchObject(brokeOff);
    wire.answer = (response) => openEventStream(response).end(halfAnAnswer);
    expect(await failure()).toMatchObject(brokeOff);
  });

  it('hangs up on an answer that never ends', async () => {
    wire.answer = (response) => {
      openEventStream(response).write(halfAnAnswer);
      flood(response, dataEvents(says('x'.repeat(60_000))));
    };
    expect(await failure()).toMatchObject({ message: "the model's answer is too large", retryable: false });
    await until(() => wire.calls[0].closed);
  });

  it('closes the request on an abort in mid-answer, and reports nothing more', async () => {
    const controller = new AbortController();
    const onDelta = jest.fn(() => controller.abort('cancelled'));
    await expect(askModel(model, { signal: controller.signal, onDelta })).rejects.toBe('cancelled');
    await until(() => wire.calls[0].closed);
    expect(onDelta).toHaveBeenCalledTimes(1);
  });

  it('closes the request on an abort before any answer', async () => {
    const controller = new AbortController();
    const reason = new Error('too slow');
    wire.answer = () => controller.abort(reason);
    await expect(askModel(model, { signal: controller.signal })).rejects.toBe(reason);
    await until(() => wire.calls[0].closed);
  });

  it('sends nothing once aborted', async () => {
    await expect(askModel(model, { signal: AbortSignal.abort('late') })).rejects.toBe('late');
    expect(wire.calls).toEqual([]);
  });

  it('fails with what onDelta throws, and closes the request', async () => {
    const thrown = new Error('no longer our turn');
    const onDelta = () => {
      throw thrown;
    };
    await expect(askModel(model, { onDelta })).rejects.toBe(thrown);
    await until(() => wire.calls[0].closed);
  });
});
