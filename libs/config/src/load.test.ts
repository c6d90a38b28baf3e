import { describe, expect, it } from '@jest/globals';
import { botFolder, type Files } from '../../../test/support/bot-folder.js';
import { type Fault, loadBot } from './index.js';

const model = { provider: 'ollama', name: 'small' };
const agent = { name: 'helper', model };
const telegram = { type: 'telegram', botTokenEnvVar: 'BOT_TOKEN' };
const api = { exposes: 'agent', path: '/agent', public: true };

const load = (files: Files) => loadBot(botFolder({ 'agent.json': agent, ...files }));
const faultsIn = (files: Files): Promise<Fault[]> =>
  load(files).then(
    () => [],
    (error) => error.faults ?? Promise.reject(error),
  );
const fault = (file: string, key: string | undefined, words: RegExp) => ({
  file,
  key,
  words: expect.stringMatching(words),
});
const found = async (files: Files) =>
  (await faultsIn(files)).map(({ file, key, problem, fix }) => ({ file, key, words: `${problem} ${fix}` }));

describe('entries in gateways/', () => {
  it('are exposures with "exposes" and connections with "type", each named after its file', async () => {
    const bot = await load({
      'gateways/support.json': telegram,
      'gateways/sales.json': telegram,
      'gateways/api.json': api,
      'gateways/README.md': 'notes',
      'gateways/.#sales.json': 'a lock file',
    });

    expect([...bot.connections.keys()]).toEqual(['sales', 'support']);
    expect([...bot.exposures.keys()]).toEqual(['api']);
  });

  it('admit nobody and queue by default, and may override the session key by key', async () => {
    const bot = await load({ 'gateways/a.json': { ...telegram, gatewaySession: { maxQueueDepth: 2 } } });

    expect(bot.session.policy).toBe('queue');
    expect(bot.connections.get('a')?.allowFrom).toEqual([]);
    expect(bot.connections.get('a')?.session).toEqual({ maxQueueDepth: 2 });
  });

  it.each([
    ['neither type nor exposes', {}, 'type', /needs "type" or "exposes"/],
    ['an unknown type', { type: 'whatsapp-personal' }, 'type', /unknown type "whatsapp-personal".*telegram/],
    ['a type that every object has', { type: 'constructor' }, 'type', /unknown type/],
    ['an unknown exposure', { ...api, exposes: 'ftp' }, 'exposes', /"ftp".*agent/],
    ['no path', { ...api, path: undefined }, 'path', /required/],
    ['a path with no slash', { ...api, path: 'agent' }, 'path', /Start with a slash/],
    ['a path of ours', { ...api, path: '/webhooks/x' }, 'path', /serves this path itself/],
    ['a key on a public exposure', { ...api, apiKeyEnvVar: 'KEY' }, 'public', /checks no key/],
    ['no credential', { type: 'telegram' }, 'botTokenEnvVar', /required.*TELEGRAM_BOT_TOKEN/],
    ['a variable and a file', { ...telegram, botTokenFile: 'token' }, 'botTokenFile', /Keep one/],
    ['an unknown policy', { ...telegram, gatewaySession: { policy: 'wait' } }, 'gatewaySession.policy', /queue/],
    ['a user name for an id', { ...telegram, allowFrom: ['1', '@ada'] }, 'allowFrom[1]', /numeric/],
    ['a number in quotes', { ...telegram, pollIntervalSeconds: '3' }, 'pollIntervalSeconds', /Write a number/],
    ['a misspelt key', { ...telegram, alowFrom: [] }, 'alowFrom', /nearest known key is "allowFrom"/],
    ['a key in the wrong case', { ...telegram, apibaseurl: '' }, 'apibaseurl', /"apiBaseUrl"/],
    ['a secret by its bare name', { ...telegram, botToken: 'x' }, 'botToken', /"botTokenEnvVar"/],
    ['a misspelt inner key', { ...telegram, quota: { perMinute: 1 } }, 'quota.perMinute', /"messagesPerMinute"/],
  ])('are refused with %s', async (_, entry, key, words) => {
    expect(await found({ 'gateways/a.json': entry })).toEqual([fault('gateways/a.json', key, words)]);
  });

  it('may not share a path', async () => {
    expect(await found({ 'gateways/a.json': api, 'gateways/b.json': api })).toEqual([
      fault('gateways/b.json', 'path', /gateways\/a.json has the same path/),
    ]);
  });

  it('need a usable name of their own', async () => {
    const files = { 'gateways/a.JSON': telegram, 'gateways/a.json': telegram, 'gateways/b copy.json': telegram };

    expect(await found(files)).toEqual([
      fault('gateways/a.json', undefined, /same name/),
      fault('gateways/b copy.json', undefined, /Rename it/),
    ]);
  });
});

describe('agent.json', () => {
  it.each([
    ['no name', { model }, 'name', /required/],
    ['no agent', { name: 'a' }, 'model', /add model/],
    ['an unknown policy', { ...agent, gatewaySession: { policy: 'x' } }, 'gatewaySession.policy', /reject, queue/],
    ['no URL', { name: 'a', model: { ...model, provider: 'openai-compatible' } }, 'model.baseUrl', /no URL/],
    ['a limit of zero', { ...agent, limits: { turnSeconds: 0 } }, 'limits.turnSeconds', /more than 0/],
    ['a misspelt key', { ...agent, instruction: '' }, 'instruction', /"instructions"/],
    ['a repeated key', '{"name": "a",\n"name": "b"}', 'name', /Line 2 repeats/],
    ['a missing comma', '{"name": "a"\n  "model": 1}', undefined, /line 2, column 3: comma expected/],
    ['a list', '[]', undefined, /JSON object/],
    ['nothing in it', '', undefined, /not JSON/],
  ])('is refused with %s', async (_, content, key, words) => {
    expect(await found({ 'agent.json': content })).toEqual([fault('agent.json', key, words)]);
  });

  it('may not name a model beside agent.ts', async () => {
    expect(await found({ 'agent.ts': '' })).toEqual([fault('agent.json', 'model', /Keep one/)]);
  });

  it('may have a byte order mark, CRLF, comments and trailing commas', async () => {
    const lines = ['\uFEFF// mine', '{ "name": "Zoë // x", /* why */', `"model": ${JSON.stringify(model)},`, '}'];

    expect((await load({ 'agent.json': lines.join('\r\n') })).agent.name).toBe('Zoë // x');
  });
});

it('gives a public exposure a quota unless it is turned off, and a keyed one none', async () => {
  const { exposures } = await load({
    'gateways/a.json': api,
    'gateways/b.json': { ...api, path: '/b', quota: false },
    'gateways/c.json': { exposes: 'agent', path: '/c', apiKeyEnvVar: 'KEY' },
  });

  expect([...exposures.values()].map(({ quota }) => quota)).toEqual([
    { messagesPerMinute: 60, tokensPerDay: 20_000_000 },
    undefined,
    undefined,
  ]);
});

it('refuses a quorum that its approvers and the terminal cannot meet', async () => {
  const approvals = {
    '*': { approvers: ['group:staff', 'chat:1'] },
    never: { quorum: 4 },
    just: { quorum: 3 },
    many: { approvers: ['role:admin'], quorum: 9 },
  };
  const files = {
    'agent.json': { ...agent, approvals, groups: { staff: ['chat:1', 'chat:2'] } },
    'gateways/chat.json': telegram,
  };

  expect(await found(files)).toEqual([fault('agent.json', 'approvals.never.quorum', /only 3 votes/)]);
});

it('refuses a pattern for addresses that leaves the domain open', async () => {
  const allowFrom = ['*@example.com', '*@*.example.com', '*@example.*', '*@*example.com', 'boss@*'];

  expect(await found({ 'gateways/chat.json': { ...telegram, allowFrom } })).toEqual(
    [2, 3, 4].map((index) => fault('gateways/chat.json', `allowFrom[${index}]`, /Spell out the domain/)),
  );
});
