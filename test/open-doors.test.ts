import { beforeAll, expect, it } from '@jest/globals';
import { request } from 'undici';
import {
  agentOn,
  type Deployment,
  MOCK,
  mockThread,
  openTo,
  type ScriptedModel,
  type Service,
  startBot,
  startScriptedModel,
  writeFiles,
} from './support/index.js';

const KEY = 'the-key-of-the-tests';

let model: ScriptedModel;
let deployment: Deployment;
let bot: Service;

beforeAll(async () => {
  model = await startScriptedModel();
  const exposure = (name: string, more: object) => ({
    [`gateways/${name}.json`]: { exposes: 'agent', path: `/${name}`, ...more },
  });
  ({ deployment, bot } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/chat.json': openTo(MOCK),
      ...exposure('anyone', { public: true }),
      ...exposure('proxied', { public: true, allowedHosts: ['bot.example.com'] }),
      ...exposure('scarce', { public: true, quota: { messagesPerHour: 2 } }),
      ...exposure('keyed', { apiKeyEnvVar: 'KEY' }),
    },
    { KEY },
  ));
});

it.each([
  ['/anyone/invoke', { host: 'bot.example.com' }, 403],
  ['/anyone/invoke', { host: 'localhost.example.com' }, 403],
  ['/anyone/invoke', { origin: 'https://bot.example.com' }, 403],
  ['/anyone/invoke', { origin: 'null' }, 403],
  ['/anyone/invoke', { host: 'localhost:3000', origin: 'http://[::1]:5173' }, 200],
  ['/proxied/invoke', { host: 'bot.example.com', origin: 'https://bot.example.com' }, 200],
  ['/keyed/invoke', { host: 'bot.example.com', 'x-api-key': KEY }, 200],
  ['/gateways/chat/events', { host: 'bot.example.com' }, 403],
  ['/gateways/chat/events', { origin: 'https://bot.example.com', 'content-type': 'text/plain' }, 403],
  ['/webhooks/mock/chat', { origin: 'https://bot.example.com' }, 403],
  ['/gateways/chat/replies?threadID=t', { host: 'bot.example.com' }, 403],
  ['/gateways/chat/events', { origin: 'http://localhost:5173' }, 202],
])('answers %s with the headers %j by %i', async (path, more, status) => {
  const post = { method: 'POST', body: JSON.stringify({ input: 'hello', text: 'hello' }) };
  const headers = { 'content-type': 'application/json', ...more };
  const response = await request(bot.url + path, { headers, ...(!path.includes('?') && post) });
  await response.body.dump();

  expect(response.statusCode).toBe(status);
});

it('holds all callers of a public exposure to one quota, whatever user ids they give', async () => {
  const statuses = [];
  for (const userId of ['a', 'b', 'c', 'd'])
    statuses.push((await bot.post('/scarce/invoke', { input: 'scarce', userId })).status);

  expect(statuses).toEqual([200, 200, 429, 429]);
  expect(model.callsFor('scarce')).toHaveLength(2);
});

it('keeps a message for a connection that the orchestrator lacks, and answers it once one has it', async () => {
  writeFiles(deployment.folder, { 'gateways/added.json': openTo(MOCK) });
  await mockThread(await deployment.run('webhooks'), 'added', 'thread').say('early', 'later');
  await deployment.stored();
  expect(await deployment.count('set_aside_events')).toBe(2);

  await bot.stop();
  const thread = mockThread(await deployment.up(), 'added', 'thread');

  expect(await thread.repliesUpTo('re later')).toEqual(['re early', 're later']);
  expect(await deployment.count('set_aside_events')).toBe(0);
});
