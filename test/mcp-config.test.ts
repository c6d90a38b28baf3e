import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readBot } from '@gatehouse/config';
import { describe, expect, it } from '@jest/globals';
import { botFolder, type Files, gatehouse } from './support/index.js';

const AGENT = { 'agent.json': { name: 'tester' }, 'agent.ts': 'export default () => "hi";' };
const TOOL = `export default { description: 'A tool', run: () => 'done' };`;
const PASTED = `ghp_${'a1B2'.repeat(9)}`;

const linesOf = (faults: any[]) => faults.map(({ file, key = '', problem, fix }) => `${file} ${key} ${problem} ${fix}`);
const faultsOf = async (files: Files) => linesOf((await readBot(botFolder({ ...AGENT, ...files }))).faults);
const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

describe('an entry in mcp/', () => {
  it.each([
    [{}, /command .*"command" or "url"/],
    [{ command: 'x', url: 'https://example.com' }, /url .*does not go with "command"/],
    [{ url: 'https://example.com', env: {} }, /env .*does not go with "url"/],
    [{ url: 'example.com' }, /url .*not an http/],
    [{ command: 'x', aproval: true }, /aproval .*"approval"/],
    [{ command: 'x', tools: ['a'], approval: { b: true } }, /approval.b .*not in "tools"/],
    [{ command: 'x', prefix: 'my crm' }, /prefix /],
    [{ command: 'x', env: { A: { valueEnvVr: 'B', valueFile: 'b' } } }, /env.A.valueEnvVr .*"valueEnvVar"/],
    [{ command: 'x', env: { A: '${A}' } }, /env.A .*not filled in.*valueEnvVar/],
  ])('is refused as %j', async (entry, fault) => {
    expect(await faultsOf({ 'mcp/a.json': entry })).toEqual(matching(fault));
  });

  it.each([
    { command: 'x', env: { GH: PASTED } },
    { command: 'x', env: { DB_PASSWORD: 'hunter2' } },
    { command: 'x', env: { GH: { valueEnvVar: PASTED } } },
    { command: 'x', args: ['postgres://shop:hunter2@db/shop'] },
    { command: 'x', args: ['--api-key', 'hunter2'] },
    { command: 'x', args: ['--token=hunter2'] },
    { url: 'https://example.com/mcp?api_key=hunter2' },
    { url: 'https://example.com/mcp', headersEnvVar: `Bearer ${PASTED}` },
  ])('is refused for a pasted secret, which is not echoed (%#)', async (entry) => {
    const faults = await faultsOf({ 'mcp/a.json': entry });

    expect(faults).toEqual(matching(/secret/));
    expect(faults.join()).not.toMatch(/hunter2|ghp_/);
  });

  it('may hold ordinary settings', async () => {
    const env = { MAX_TOKENS: '4096', TOKEN_FILE: '/run/token', USE_TOKEN: 'true', SORT_KEY: 'name' };
    const args = ['-e', 'GITHUB_TOKEN', 'stdio', `mcp/shop@sha256:${'0f'.repeat(32)}`, '--no-token', '--quiet'];

    expect(await faultsOf({ 'mcp/a.json': { command: 'docker', args, env } })).toEqual([]);
  });

  it('is the target of an exposure by its declared name, which is its own', async () => {
    const faults = await faultsOf({
      'mcp/a.json': { name: 'shop', command: 'x' },
      'mcp/b.json': { name: 'shop', command: 'x' },
      'gateways/by-file.json': { exposes: 'mcp', path: '/a', target: 'a' },
      'gateways/by-name.json': { exposes: 'mcp', path: '/b', target: 'shop' },
      'gateways/none.json': { exposes: 'mcp', path: '/c' },
    });

    expect(faults).toEqual(
      matching(
        /^mcp\/b.json name mcp\/a.json/,
        /^gateways\/by-file.json target .*one of: shop/,
        /none.json target .*required/,
      ),
    );
  });
});

describe('gatehouse check', () => {
  const check = async (folder: string) =>
    linesOf(JSON.parse((await gatehouse(['check', folder, '--json'])).stdout).faults);

  it("lists the faults of the bot's code with the rest", async () => {
    const folder = botFolder({
      'agent.json': { name: 'tester', approvals: { refnud: {} } },
      'agent.ts': 'console.log("loading"); export default 5;',
      'gateways/api.json': { exposes: 'agent' },
      'tools/refund.ts': TOOL.replace('run', 'aproval: true, run'),
    });

    expect(await check(folder)).toEqual(
      matching(
        /^gateways\/api.json path/,
        /^agent.ts .*not a function/,
        /^tools\/refund.ts aproval/,
        /refnud .*"refund"/,
      ),
    );
  });

  it('starts no server, and judges only the names that the entries settle', async () => {
    const program = { command: 'touch', args: ['started'] };
    const folder = botFolder({
      ...AGENT,
      'agent.json': { name: 'tester', approvals: { crm_anything: {}, orders_find: {}, orders_fnid: {} } },
      'mcp/crm.json': { ...program, prefix: 'crm' },
      'mcp/shop.json': { ...program, tools: ['orders.find', 'refund'] },
      'tools/refund.ts': TOOL,
    });

    expect(await check(folder)).toEqual(
      matching(/^mcp\/shop.json .*"refund".*"prefix"/, /orders_fnid .*"orders_find"/),
    );
    expect(existsSync(join(folder, 'started'))).toBe(false);
  });
});
