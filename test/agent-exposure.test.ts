import { request } from 'node:http';
import { until } from '@gatehouse/testing';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { createParser } from 'eventsource-parser';
import {
  agentOn,
  type Deployment,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
} from './support/index.js';

const KEY = 'the-exposure-key-0123';
const UUID = /^[\da-f-]{36}$/;

let model: ScriptedModel;
let bot: Service;
let deployment: Deployment;

beforeAll(async () => {
  model = await startScriptedModel();
  ({ bot, deployment } = await startBot(
    {
      'agent.json': agentOn(model, { description: 'Tests', instructions: 'Be brief.', limits: { historyTokens: 200 } }),
      'gateways/public.json': { exposes: 'agent', path: '/agent', public: true },
      'gateways/keyed.json': { exposes: 'agent', path: '/v1/keyed', apiKeyEnvVar: 'AGENT_KEY' },
      'gateways/closed.json': { exposes: 'agent', path: '/closed' },
      'gateways/unset.json': { exposes: 'agent', path: '/unset', apiKeyEnvVar: 'UNSET_KEY' },
    },
    { AGENT_KEY: KEY },
  ));
});

const keyed = { 'x-api-key': KEY };
const invoke = (input: string, threadId?: string) => bot.post('/agent/invoke', { input, threadId });

/** The events fill up as they come. */
async function stream(path: string, body: object, headers: object = {}) {
  const response = await fetch(`${bot.url}${path}/stream`, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: { ...headers },
  });
  const events: { event?: string; data: string }[] = [];
  const parser = createParser({ onEvent: ({ event, data }) => events.push({ event, data }) });
  const ended = (async () => {
    for await (const text of response.body!.pipeThrough(new TextDecoderStream())) parser.feed(text);
  })();
  const joined = (field: string) =>
    events
      .filter(({ event }) => event === 'chunk')
      .map(({ data }) => JSON.parse(data).choices[0].delta[field])
      .join('');
  return { response, events, ended, joined };
}

async function messagesStoredBy(action: () => Promise<unknown>): Promise<number> {
  await deployment.stored();
  const before = await deployment.count('messages');
  await action();
  await deployment.stored();
  return (await deployment.count('messages')) - before;
}

describe('/invoke', () => {
  it('answers in a new thread, whose id it mints and echoes', async () => {
    const [one, other] = await Promise.all([invoke('hello'), invoke('hello')]);

    expect(one.status).toBe(200);
    expect(one.body).toEqual({ output: 're hello', success: true, threadId: expect.stringMatching(UUID) });
    expect(one.headers.get('x-thread-id')).toBe(one.body.threadId);
    expect(other.body.threadId).not.toBe(one.body.threadId);
  });

  it.each([
    [{ threadId: 'mine' }, 'mine'],
    [{ threadId: 7 }, '7'],
    [{ conversationId: 'talk' }, 'talk'],
    [{ threadId: 'first', conversationId: 'second', options: {} }, 'first'],
  ])('takes the thread from %j', async (ids, threadId) => {
    const { body, headers } = await bot.post('/agent/invoke', { input: 'hello', ...ids });
    expect([body.threadId, headers.get('x-thread-id')]).toEqual([threadId, threadId]);
  });

  it('keeps the answer in the thread when the caller hangs up', async () => {
    const held = model.hold('abandoned');
    const caller = new AbortController();
    const body = JSON.stringify({ input: 'abandoned', threadId: 'left' });
    const call = fetch(`${bot.url}/agent/invoke`, { method: 'POST', body, signal: caller.signal });
    await held.reached();
    caller.abort();
    await call.catch(() => undefined);
    held.release();

    await invoke('back again', 'left');
    expect(model.shownWith('back again')).toContain('assistant: re abandoned');
  });

  it('does not make one thread wait for another', async () => {
    const held = model.hold('slow');
    const slow = invoke('slow');
    await held.reached();

    expect((await invoke('quick')).body.output).toBe('re quick');
    held.release();
    expect((await slow).body.output).toBe('re slow');
  });
});

describe('/stream', () => {
  it('sends the thread, then chunks while the model still writes, then done', async () => {
    const rest = Promise.withResolvers<string>();
    async function* pieces() {
      yield 'Hi';
      yield await rest.promise;
    }
    model.on('streamed', { text: pieces() });
    const { response, events, ended, joined } = await stream('/agent', { input: 'streamed', threadId: 't1' });
    await until(() => joined('content') === 'Hi');
    rest.resolve(' there\n\nfriend');
    await ended;

    expect(response.headers.get('content-type')).toContain('text/event-stream');
    expect(response.headers.get('x-thread-id')).toBe('t1');
    expect(events.map(({ event }) => event)).toEqual(['thread', 'chunk', 'chunk', 'done']);
    expect(events[0]?.data).toBe('{"threadId":"t1"}');
    expect(JSON.parse(events[1]!.data)).toEqual({
      object: 'chat.completion.chunk',
      choices: [{ delta: { role: 'assistant', content: 'Hi', reasoning: '', tool_calls: [] } }],
    });
    expect(events.at(-1)?.data).toBe('[DONE]');
    expect(joined('content')).toBe('Hi there\n\nfriend');
  });

  it('shows reasoning to the holder of a key, and not to the public', async () => {
    const scene = { reasoning: 'hmm', text: 'yes' };
    model.on('think', scene, scene);
    const [staff, anyone] = await Promise.all([
      stream('/v1/keyed', { input: 'think' }, keyed),
      stream('/agent', { input: 'think' }),
    ]);
    await Promise.all([staff.ended, anyone.ended]);

    expect([staff.joined('reasoning'), staff.joined('content')]).toEqual(['hmm', 'yes']);
    expect([anyone.joined('reasoning'), anyone.joined('content')]).toEqual(['', 'yes']);
  });

  it('gives the whole answer when a piece is too big for a NATS message', async () => {
    const answer = `start ${'x'.repeat(1_500_000)} end`;
    model.on('big piece', answer);
    const { ended, joined } = await stream('/agent', { input: 'big piece' });
    await ended;
    expect(joined('content') === answer).toBe(true);
  });

  it('ends with an error event when the model breaks off', async () => {
    model.on('break off', { text: 'Half', ending: 'error' });
    const { events, ended } = await stream('/agent', { input: 'break off' });
    await ended;

    expect(events.map(({ event }) => event)).toEqual(['thread', 'chunk', 'error', 'done']);
    expect(JSON.parse(events[2]!.data)).toEqual({ error: expect.stringMatching(/could not answer/), success: false });
  });
});

describe('/batch', () => {
  it('answers each input in order, in one thread, and goes on after one that fails', async () => {
    model.on('b2', { status: 400 });
    const { status, body } = await bot.post('/agent/batch', { inputs: ['b1', 'b2', 5, 'b3'], threadId: 'batch' });

    const failed = { error: expect.any(String), success: false };
    expect(status).toBe(200);
    expect(body).toEqual({
      outputs: [{ output: 're b1', success: true }, failed, failed, { output: 're b3', success: true }],
      threadId: 'batch',
    });
    expect(model.shownWith('b3')).toEqual(['system: Be brief.', 'user: b1', 'assistant: re b1', 'user: b3']);
  });
});

describe('/info', () => {
  it('describes the agent and its routes', async () => {
    const { body } = await bot.get('/v1/keyed/info', keyed);
    const route = (verb: string, path: string) => ({ verb, path: `/v1/keyed${path}`, description: expect.any(String) });
    expect(body).toEqual({
      name: 'tester',
      description: 'Tests',
      pattern: '/v1/keyed',
      endpoints: [route('POST', '/invoke'), route('POST', '/stream'), route('POST', '/batch'), route('GET', '/info')],
    });
  });

  it('is not served at the bare path', async () => {
    for (const { status, body } of [await bot.get('/agent'), await bot.post('/agent', { input: 'hello' })]) {
      expect([status, body.success]).toEqual([404, false]);
    }
  });
});

describe('keys', () => {
  it.each([keyed, { authorization: `Bearer ${KEY}` }])('admit a caller who sends %j', async (headers) => {
    expect((await bot.post('/v1/keyed/invoke', { input: 'hello' }, headers)).body.output).toBe('re hello');
  });

  it.each<[string, string, Record<string, string>]>([
    ['no key', '/v1/keyed', {}],
    ['a wrong key', '/v1/keyed', { 'x-api-key': `${KEY}0` }],
    ['any key, where none is named and the exposure is not public', '/closed', keyed],
    ['an empty key, where the variable is unset', '/unset', { 'x-api-key': '' }],
  ])('refuse %s on every route, and nothing is stored', async (_, path, headers) => {
    const stored = await messagesStoredBy(async () => {
      const body = { input: 'hello', inputs: ['hello'] };
      const posts = ['invoke', 'stream', 'batch'].map((route) => bot.post(`${path}/${route}`, body, headers));
      const answers = await Promise.all([...posts, bot.get(`${path}/info`, headers)]);
      expect(answers.map(({ status }) => status)).toEqual([401, 401, 401, 401]);
      expect(answers.map(({ text }) => text).join() + bot.output).not.toContain(KEY);
    });
    expect(stored).toBe(0);
  });
});

describe('bad input', () => {
  it.each([
    ['invoke', '{"input": ', /not JSON/],
    ['stream', '', /not JSON/],
    ['invoke', '[]', /The body/],
    ['invoke', '{}', /input: must be text/],
    ['invoke', '{"input": " \\n"}', /input: must not be empty/],
    ['invoke', '{"input": "hi", "threadId": "a\\r\\nb: c"}', /threadId/],
    ['batch', '{"inputs": "hi"}', /inputs: must be a list/],
  ])('to /%s, %j, is 400 with the cause, and is not stored', async (route, body, cause) => {
    const stored = await messagesStoredBy(async () => {
      const answer = await bot.post(`/agent/${route}`, body);
      expect([answer.status, answer.body]).toEqual([400, { error: expect.stringMatching(cause), success: false }]);
    });
    expect(stored).toBe(0);
  });

  it('that nests very deep is 400', async () => {
    const deep = `{"input": "hi", "params": {"a": ${'['.repeat(20_000)}${']'.repeat(20_000)}}}`;
    expect((await bot.post('/agent/invoke', deep)).status).toBe(400);
  });

  it('that is past the size limit is 413 before it is read, and is not stored', async () => {
    const stored = await messagesStoredBy(async () => {
      const { promise, resolve, reject } = Promise.withResolvers<number | undefined>();
      const call = request(`${bot.url}/agent/invoke`, { method: 'POST', headers: { 'content-length': 6 * 1024 ** 2 } });
      call.on('response', ({ statusCode }) => resolve(statusCode)).on('error', reject);
      call.write('{"input": "');
      expect(await promise).toBe(413);
      call.destroy();
    });
    expect(stored).toBe(0);
  });

  it("from another site's form is refused", async () => {
    const headers = { origin: 'http://localhost:5173', 'content-type': 'text/plain' };
    expect((await bot.post('/agent/invoke', { input: 'hello' }, headers)).status).toBe(415);
  });
});

describe('awkward text', () => {
  it('passes whole when it is bigger than a NATS message, and the thread goes on', async () => {
    const input = `${'é🙂'.repeat(400_000)} end`;
    expect((await invoke(input, 'big')).body.output === `re ${input}`).toBe(true);
    expect((await invoke('after the big one', 'big')).body.output).toBe('re after the big one');
  });

  it('loses its NULs and lone surrogates, on the way in and out, and nothing else', async () => {
    model.on('ab\uFFFDc \\u0000 🙂', 'x\0y\udc00z');
    const { body } = await bot.post('/agent/invoke', {
      input: 'a\0b\ud800c \\u0000 🙂',
      userId: 'u\0\ud800',
      params: { 'k\0': '\udfff' },
    });
    expect(body.output).toBe('xy\uFFFDz');
  });
});

describe('history', () => {
  it('is the instructions, then question and answer in turn order, though the questions came first', async () => {
    const held = model.hold('h1');
    const calls = [invoke('h1', 'order')];
    await held.reached();
    for (const text of ['h2', 'h3']) {
      calls.push(invoke(text, 'order'));
      await until(() => deployment.count('messages WHERE text = $1', text));
    }
    held.release();

    expect((await Promise.all(calls)).map(({ body }) => body.output)).toEqual(['re h1', 're h2', 're h3']);
    expect(model.shownWith('h3')).toEqual([
      'system: Be brief.',
      'user: h1',
      'assistant: re h1',
      'user: h2',
      'assistant: re h2',
      'user: h3',
    ]);
  });

  it('keeps the latest whole turns that fit the window', async () => {
    // Each of these turns is about 90 tokens, and the window is 200.
    const inputs = ['w1', 'w2', 'w3', 'w4'].map((name) => name.padEnd(160, '.'));
    await bot.post('/agent/batch', { inputs: [...inputs, 'window'] });

    const kept = inputs.slice(-2).flatMap((text) => [`user: ${text}`, `assistant: re ${text}`]);
    expect(model.shownWith('window')).toEqual(['system: Be brief.', ...kept, 'user: window']);
  });

  it('shortens a last turn that alone is past the window', async () => {
    await bot.post('/agent/batch', { inputs: [`head ${'long '.repeat(2000)}tail`, 'about that'] });

    const shown = model.shownWith('about that');
    expect(shown[1]).toMatch(/^user: head .*\n\[\.\.\.]\n.*tail$/);
    expect(shown.join('').length).toBeLessThan(1000);
  });

  it('is not shared by two connections that use one thread id', async () => {
    await bot.post('/v1/keyed/invoke', { input: 'private', threadId: 'same' }, keyed);
    await invoke('prying', 'same');
    expect(model.shownWith('prying')).toEqual(['system: Be brief.', 'user: prying']);
  });
});
