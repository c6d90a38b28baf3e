import { afterEach, beforeEach, expect, it } from '@jest/globals';
import OpenAI from 'openai';
import { until } from '../until.js';
import { type FakeModel, startFakeModel } from './index.js';

const question = { role: 'user', content: 'hello there' } as const;
const call = { id: 'c1', type: 'function', function: { name: 'look', arguments: '{}' } };
const calling = { role: 'assistant', content: null, tool_calls: [call] };
const result = { role: 'tool', tool_call_id: 'c1', content: 'found' };

let fake: FakeModel;
beforeEach(async () => {
  fake = await startFakeModel({ apiKey: 'right' });
});
afterEach(() => fake.close());

const completions = (apiKey = 'right') => new OpenAI({ baseURL: fake.url, apiKey, maxRetries: 0 }).chat.completions;
const ask = (body: object = {}) => completions().stream({ model: 'fake', messages: [question], ...body });

it('echoes the last user message, streamed or whole, and keeps the requests', async () => {
  expect(await ask({ messages: [question, calling, result] }).finalContent()).toBe('echo: hello there');
  const whole = await completions().create({ model: 'fake', messages: [question] });
  expect(whole.choices[0].message.content).toBe('echo: hello there');
  expect(fake.requests[1]).toMatchObject({ messages: [question], headers: { authorization: 'Bearer right' } });
});

it('streams tool calls that the openai package can join', async () => {
  fake.respond = () => ({ toolCalls: [{ id: 'c1', name: 'look', arguments: {} }] });
  expect((await ask().finalMessage()).tool_calls).toMatchObject([call]);
});

it.each([
  ['no messages', { messages: [] }],
  ['a last call with no result', { messages: [question, calling] }],
  ['a message between a call and its result', { messages: [question, calling, question, result] }],
  ['a result with no call', { messages: [question, result] }],
  ['a bad tool name', { tools: [{ type: 'function', function: { name: 'a.b' } }] }],
])('refuses %s', async (_, body) => {
  await expect(ask(body).done()).rejects.toMatchObject({ status: 400 });
  expect(fake.refusals).toHaveLength(1);
});

it('refuses a wrong key', async () => {
  await expect(completions('wrong').create({ model: 'fake', messages: [question] })).rejects.toThrow('401');
});

it.each(['cut', 'error'] as const)('fails after its text with the ending "%s"', async (ending) => {
  fake.respond = () => ({ text: 'half', ending });
  await expect(ask().done()).rejects.toThrow(/terminated|told to fail/);
  await until(() => fake.open() === 0);
});

it('counts a stalled call as open until the caller leaves', async () => {
  fake.respond = () => ({ text: 'half', ending: 'stall' });
  const stream = ask();
  await stream.emitted('content');
  expect(fake.open()).toBe(1);
  stream.abort();
  await expect(stream.done()).rejects.toThrow('aborted');
  await until(() => fake.open() === 0);
});
