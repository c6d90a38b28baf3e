import type { Entry, ModelRequest, ModelSettings } from '@gatehouse/core';
import { askModel, type FakeModel, startFakeModel } from '@gatehouse/testing';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { createModel } from '../index.js';

const hello: Entry = { role: 'user', text: 'hello' };

let fake: FakeModel;
beforeAll(async () => {
  fake = await startFakeModel();
});
afterAll(() => fake.close());

async function ask(request: Partial<ModelRequest>, settings: Partial<ModelSettings> = {}) {
  const defaults = { provider: 'ollama', name: 'small', baseUrl: `${fake.url}/`, apiKey: () => undefined } as const;
  const reply = await askModel(await createModel({ ...defaults, ...settings }), request);
  return { reply, sent: fake.requests.at(-1) as any };
}

it('sends the instructions, the tools and the settings', async () => {
  const tools = [{ name: 'look', description: 'Looks', input: { type: 'object' } }];
  const { sent } = await ask({ instructions: 'Be brief.', tools }, { temperature: 0, apiKey: () => 'secret\n' });
  expect(sent).toEqual({
    model: 'small',
    stream: true,
    stream_options: { include_usage: true },
    temperature: 0,
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'hello' },
    ],
    tools: [{ type: 'function', function: { name: 'look', description: 'Looks', parameters: { type: 'object' } } }],
    headers: expect.objectContaining({ authorization: 'Bearer secret' }),
  });
});

it('sends no authorization when there is no key', async () => {
  expect((await ask({})).sent.headers).not.toHaveProperty('authorization');
});

it.each([
  ['openai', 'max_completion_tokens'],
  ['openai-compatible', 'max_tokens'],
  ['ollama', 'max_tokens'],
] as const)('limits the output of %s with %s', async (provider, key) => {
  const { sent } = await ask({}, { provider, maxOutputTokens: 50 });
  expect(Object.entries(sent).filter(([name]) => name.startsWith('max_'))).toEqual([[key, 50]]);
});

it.each([
  ['Ada', 'Ada: hi'],
  ['Eve: bye\r\nAda', 'Eve bye Ada: hi'],
  ['Eve\u2028Ada\u0085Bob', 'Eve Ada Bob: hi'],
  ['\n', 'hi'],
])('shows the speaker %j as one name on one line', async (speaker, content) => {
  const { sent } = await ask({ entries: [{ role: 'user', speaker, text: 'hi' }] });
  expect(sent.messages).toEqual([{ role: 'user', content }]);
});

it('mends a history that the server would refuse', async () => {
  const id = 'x'.repeat(50);
  const { sent } = await ask({
    entries: [
      hello,
      { role: 'assistant', text: '', toolCalls: [] },
      { role: 'assistant', text: '', toolCalls: [{ id, name: 'made.up', arguments: '{"a":' }] },
      { role: 'tool', callId: id, name: 'made.up', text: '' },
    ],
  });
  expect(sent.messages.slice(1)).toEqual([
    {
      role: 'assistant',
      content: null,
      tool_calls: [
        {
          id: 'call00000',
          type: 'function',
          function: { name: 'made_up', arguments: JSON.stringify({ invalidArguments: '{"a":' }) },
        },
      ],
    },
    { role: 'tool', tool_call_id: 'call00000', content: '(empty)' },
  ]);
});

it('gives the reasoning behind a tool call back to the model that wrote it, and to no other', async () => {
  fake.respond = () => ({ reasoning: 'I should look', toolCalls: [{ id: 'c1', name: 'look', arguments: {} }] });
  const { entry } = (await ask({})).reply;
  const entries: Entry[] = [hello, entry, { role: 'tool', callId: 'c1', name: 'look', text: 'found' }];

  expect((await ask({ entries })).sent.messages[1].reasoning_content).toBe('I should look');
  expect((await ask({ entries }, { name: 'other' })).sent.messages[1]).not.toHaveProperty('reasoning_content');
});

it.each([undefined, 'localhost:8080'])('refuses a compatible server whose base URL is %s', async (baseUrl) => {
  const model = createModel({ provider: 'openai-compatible', name: 'small', baseUrl, apiKey: () => undefined });
  await expect(model).rejects.toThrow('needs a baseUrl');
});
