import { execFile } from 'node:child_process';
import { until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { request } from 'undici';
import { callsIn, stdioShop } from './mcp/servers.js';
import { botFolder, closedAtEnd, type Deployment, ROOT, type Service, startBot } from './support/index.js';

const KEY = 'the-key-of-the-exposure';
const ACCEPT = { accept: 'application/json, text/event-stream' };
const exposing = (target: string, path: string, more: object = { apiKeyEnvVar: 'MCP_KEY' }) => ({
  [`gateways/${path}.json`]: { exposes: 'mcp', target, path: `/${path}`, ...more },
});

let bot: Service;
let folder: string;
let deployment: Deployment;

beforeAll(async () => {
  const started = await startBot(
    {
      'agent.json': {
        name: 'tester',
        groups: { programs: ['holder:*'] },
        approvals: {
          '*': { expiresIn: '1h' },
          shop_total: {},
          shop_refund: { approvers: ['group:programs'] },
          shop_label: { quorum: 2 },
          shop_grow: { notRequester: true },
        },
      },
      'agent.ts': 'export default () => "hi";',
      'mcp/store.json': stdioShop({ name: 'shop', prefix: 'shop', env: { SHOP_TOKEN: { valueEnvVar: 'MCP_KEY' } } }),
      'mcp/few.json': stdioShop({ tools: ['orders.find', 'refund', 'hang'] }),
      'mcp/fixtures.json': {
        command: process.execPath,
        args: [`${ROOT}test/mcp/conformance-server.js`],
        approval: false,
      },
      ...exposing('few', 'mcp'),
      ...exposing('few', 'closed', {}),
      ...exposing('shop', 'ruled'),
      ...exposing('shop', 'holder'),
      ...exposing('shop', 'public', { public: true, allowedHosts: ['bot.example.com'] }),
      ...exposing('fixtures', 'fixtures', { public: true }),
    },
    { MCP_KEY: KEY },
  );
  ({ bot, deployment } = started);
  ({ folder } = started.deployment);
});

async function connect(path: string, mode: 'auto' | 'legacy' = 'auto', key = KEY) {
  const client = await closedAtEnd(new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } }));
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(bot.url + path), { requestInit }));
  return client;
}

const namesOf = async (client: Client) => (await client.listTools()).tools.map(({ name }) => name);
const rpc = (method: string, params?: object) => ({ jsonrpc: '2.0', id: 1, method, params });

it.each([
  ['auto', 'modern', 1],
  ['legacy', 'legacy', 2],
] as const)("serves its target's tools, resources and prompts to the official client (%s)", async (mode, era, id) => {
  const client = await connect('/mcp', mode);

  expect(client.getProtocolEra()).toBe(era);
  expect(await namesOf(client)).toEqual(['orders.find', 'refund', 'hang']);
  expect((await client.callTool({ name: 'refund', arguments: { id } })).content).toEqual([
    { type: 'text', text: `Refunded ${id}` },
  ]);
  await expect(client.callTool({ name: 'about' })).rejects.toThrow('no such tool');
  expect((await client.listResources()).resources).toMatchObject([{ uri: 'shop://terms' }]);
  expect((await client.readResource({ uri: 'shop://terms' })).contents).toMatchObject([{ text: 'No returns' }]);
  await expect(client.readResource({ uri: 'shop://absent' })).rejects.toThrow(/not found/);
  expect((await client.listPrompts()).prompts).toMatchObject([{ name: 'thank' }]);
  expect((await client.getPrompt({ name: 'thank', arguments: { who: 'them' } })).messages).toMatchObject([
    { content: { text: 'Thank them' } },
  ]);
});

it('answers a client that asks for 2024-11-05, with no session', async () => {
  const headers = { ...ACCEPT, 'x-api-key': KEY };
  const hello = { protocolVersion: '2024-11-05', capabilities: {}, clientInfo: { name: 'old', version: '1' } };
  const initialized = await bot.post('/mcp', rpc('initialize', hello), headers);

  expect(initialized.text).toContain('"protocolVersion":"2024-11-05"');
  expect(initialized.headers.get('mcp-session-id')).toBeNull();
  expect((await bot.post('/mcp', rpc('ping'), headers)).text).toContain('"result":{}');
  expect((await bot.post('/mcp', rpc('tools/list'), headers)).text).toContain('orders.find');
  expect(await bot.post('/mcp', '{"jsonrpc":', headers)).toMatchObject({
    status: 400,
    body: { error: { code: -32700 } },
  });
  expect((await bot.get('/mcp', headers)).status).toBe(405);
});

it('passes progress back, and cancels the call when its caller leaves', async () => {
  const client = await connect('/mcp');
  const stop = new AbortController();

  const calling = client.callTool({ name: 'hang' }, { signal: stop.signal, onprogress: () => stop.abort('seen') });

  await expect(calling).rejects.toThrow('seen');
  await until(() => callsIn(folder).includes('cancelled'));
});

it('needs its key, and is closed when it names none', async () => {
  const statusOf = async (path: string, key: string) =>
    (await bot.post(path, rpc('ping'), { ...ACCEPT, 'x-api-key': key })).status;

  expect([await statusOf('/mcp', ''), await statusOf('/mcp', 'wrong'), await statusOf('/closed', KEY)]).toEqual([
    401, 401, 401,
  ]);
});

it('withholds from a public caller every tool that needs approval', async () => {
  const client = await connect('/public');

  expect(await namesOf(client)).toEqual(['orders.find', 'fail', 'hang', 'about']);
  await expect(client.callTool({ name: 'refund', arguments: { id: 8 } })).rejects.toThrow(/needs approval.*public/);
  expect(callsIn(folder)).not.toContain('refund 8');
});

it('withholds from the holder of the key what they alone could not approve', async () => {
  const [client, named] = [await connect('/ruled'), await connect('/holder')];

  expect(await namesOf(client)).toEqual(['orders.find', 'total', 'fail', 'hang', 'about']);
  await expect(client.callTool({ name: 'refund', arguments: { id: 9 } })).rejects.toThrow(/other approvers/);
  await expect(client.callTool({ name: 'label' })).rejects.toThrow(/2 approvers/);
  await expect(client.callTool({ name: 'grow', arguments: { name: 'x' } })).rejects.toThrow(/requester/);
  expect((await client.callTool({ name: 'total' })).structuredContent).toEqual({ sum: 7 });
  expect((await named.callTool({ name: 'refund', arguments: { id: 10 } })).isError).toBeFalsy();
  expect(callsIn(folder)).not.toContain('refund 9');
});

it("takes a member's token, and gives it none of the key holder's say", async () => {
  const client = await connect('/holder', 'auto', (await deployment.command('token', 'create')).stdout.trim());

  expect((await client.callTool({ name: 'total' })).structuredContent).toEqual({ sum: 7 });
  await expect(client.callTool({ name: 'refund', arguments: { id: 11 } })).rejects.toThrow(/other approvers/);
});

it('refuses a foreign Host or Origin where it is public on loopback', async () => {
  const statusOf = async (path: string, more: object) => {
    const headers = { ...ACCEPT, 'content-type': 'application/json', ...more };
    const response = await request(bot.url + path, { method: 'POST', headers, body: JSON.stringify(rpc('ping')) });
    await response.body.dump();
    return response.statusCode;
  };

  expect(await statusOf('/fixtures', { host: 'bot.example.com' })).toBe(403);
  expect(await statusOf('/fixtures', { origin: 'https://bot.example.com' })).toBe(403);
  expect(await statusOf('/fixtures', { origin: 'http://localhost:5173' })).toBe(200);
  expect(await statusOf('/public', { host: 'bot.example.com' })).toBe(200);
  expect(await statusOf('/mcp', { host: 'bot.example.com', 'x-api-key': KEY })).toBe(200);
});

it('passes the conformance suite, but for the failures that the manual explains', async () => {
  const suite = `${ROOT}node_modules/@modelcontextprotocol/conformance/dist/index.js`;
  const expected = `${ROOT}test/mcp/expected-failures.yaml`;
  const args = [suite, 'server', '--url', `${bot.url}/fixtures`, '--suite', 'all', '--expected-failures', expected];

  const failure = await new Promise((resolve) =>
    execFile(process.execPath, args, { cwd: botFolder() }, (error, stdout, stderr) =>
      resolve(error && stdout + stderr),
    ),
  );

  expect(failure).toBeNull();
});

it("keeps a target's secrets from callers, and ends the target when it stops", async () => {
  const { content } = await (await connect('/public')).callTool({ name: 'about' });
  const { pid, env } = JSON.parse((content[0] as any).text);

  expect(env.SHOP_TOKEN).toBe('[secret]');
  expect(await bot.stop()).toBe(0);
  expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
});
