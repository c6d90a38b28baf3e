import { realpathSync } from 'node:fs';
import { loadBot } from '@gatehouse/config';
import { until } from '@gatehouse/testing';
import { openToolbox } from '@gatehouse/tools';
import { describe, expect, it } from '@jest/globals';
import { McpServer } from '@modelcontextprotocol/server';
import { callsIn, httpShop, stdioShop } from './mcp/servers.js';
import { botFolder, closedAtEnd, type Files, writeFiles } from './support/index.js';

const FILE_TOOL = `export default { description: 'A tool', run: () => 'from the file' };`;

async function open(files: Files, approvals = {}) {
  const lines: string[] = [];
  const write = (fields: object, message: string) => void lines.push(`${message} ${JSON.stringify(fields)}`);
  const folder = botFolder({ 'agent.json': { name: 'tester', approvals }, 'agent.ts': '', ...files });
  const log = { debug() {}, info: write, warn: write, error: write };
  const toolbox = await closedAtEnd(openToolbox(await loadBot(folder), log));
  const tool = (name: string) => until(() => toolbox.tools().get(name));
  const call = async (name: string, input = {}, more = {}) =>
    (await tool(name)).run(input, { signal: new AbortController().signal, progress() {}, ...more } as any);
  const logs = (pattern: RegExp) => until(() => lines.find((line) => pattern.test(line)));
  return { folder, toolbox, tool, call, lines, logs };
}

/** A server whose tools are whatever `tools` holds, two to a page. */
const listing = (tools: () => object[]) => () => {
  const mcp = new McpServer({ name: 'listing', version: '1' });
  mcp.server.registerCapabilities({ tools: { listChanged: true } });
  mcp.server.setRequestHandler('tools/list', ({ params }) => {
    const all = tools().map((tool) => ({ inputSchema: { type: 'object' }, ...tool })) as any[];
    const from = Number(params?.cursor ?? 0);
    return { tools: all.slice(from, from + 2), nextCursor: from + 2 < all.length ? String(from + 2) : undefined };
  });
  mcp.server.setRequestHandler('tools/call', ({ params }) => ({ content: [{ type: 'text', text: params.name }] }));
  return mcp;
};

describe.each(['stdio', 'stdio with no older handshake', 'stateless HTTP', 'HTTP with sessions'])('over %s', (kind) => {
  async function openShop() {
    const http = kind.includes('HTTP') ? await httpShop({ sessions: kind.includes('sessions') }) : undefined;
    const entry = http ? { url: http.url } : stdioShop({}, kind === 'stdio' ? '' : '--modern');
    const opened = await open({ 'mcp/shop.json': entry });
    const kill = http ? http.stop : process.kill.bind(process, JSON.parse(await opened.call('about')).pid, 'SIGKILL');
    return { ...opened, http, kill, calls: () => http?.calls ?? callsIn(opened.folder) };
  }

  it('gives results as text, passes on progress and errors, and cancels', async () => {
    const { call, calls } = await openShop();
    const stop = new AbortController();
    const progress: string[] = [];

    expect(await call('orders_find', { id: 7 })).toBe('Order 7 is paid');
    expect(await call('total')).toBe('{"sum":7}');
    const attached: unknown[] = [];
    const attach = ({ type, size }: File, options: object) => attached.push({ type, size, ...options });
    expect(await call('label', {}, { attach })).toBe(
      'The label:\n[image]\n[shop://note]\nFragile\n[terms: shop://terms]',
    );
    expect(attached).toEqual([{ type: 'image/png', size: 3, send: true }]);
    await expect(call('fail')).rejects.toThrow('Out of stock');
    const onProgress = (text: string) => progress.push(text) && stop.abort();
    await expect(call('hang', {}, { signal: stop.signal, progress: onProgress })).rejects.toThrow(/stopped/);
    expect(progress).toEqual(['1 of 3']);
    await until(() => calls().includes('cancelled'));
  });

  it('does not repeat a call that the server died in, and makes the next wait for its return', async () => {
    const { call, calls, kill, http, toolbox } = await openShop();

    await expect(call('hang', {}, { progress: () => kill() })).rejects.toThrow(/outcome is unknown/);
    expect(toolbox.tools().has('refund')).toBe(true);
    http?.start();

    expect(await call('refund', { id: 1 })).toBe('Refunded 1');
    expect(calls().filter((line) => line !== 'cancelled')).toEqual(['hang', 'refund 1']);
  });
});

describe('a program', () => {
  it("runs in the bot's folder with only the environment that its entry names, and ends with the toolbox", async () => {
    const env = { MODE: 'test', SHOP_TOKEN: { valueFile: 'token' }, LANG: { valueEnvVar: 'MCP_TEST_LANG' } };
    const { call, folder, toolbox, logs } = await open({
      '.env': 'MCP_TEST_LANG=de\nMCP_TEST_OTHER=private\nTERM=xterm\nUSER=someone',
      token: 'token-from-a-file\n',
      'mcp/shop.json': stdioShop({ env }, { valueEnvVar: 'MCP_TEST_LANG' }),
    });
    const about = JSON.parse(await call('about'));
    await toolbox.close();

    const { PATH, HOME } = process.env;
    expect(about.env).toEqual({ PATH, HOME, MODE: 'test', SHOP_TOKEN: 'token-from-a-file', LANG: 'de' });
    expect(about).toMatchObject({ cwd: realpathSync(folder), args: ['de'] });
    expect(await logs(/shop is open/)).toBe('shop is open [secret] {"server":"shop"}');
    expect(() => process.kill(about.pid, 0)).toThrow(/ESRCH/);
  });

  it('that is down at start stops nothing, and joins once it can run', async () => {
    const { folder, toolbox, call, logs } = await open(
      {
        'mcp/missing.json': { command: 'no-such-program', prefix: 'other' },
        'mcp/shop.json': stdioShop({ env: { SHOP_TOKEN: { valueFile: 'token' } } }),
      },
      { refund: {}, refnud: {} },
    );
    await logs(/is down .*no-such-program ENOENT/);
    await logs(/is down .*valueFile names is missing/);
    expect(toolbox.tools().size).toBe(0);

    writeFiles(folder, { token: 'a-late-token' });

    expect(await call('orders_find', { id: 1 })).toBe('Order 1 is paid');
    expect(await logs(/no such tool/)).toMatch(/approvals.refnud.*"refund"/);
  });

  it('that never answers does not hold the start, and is ended all the same', async () => {
    const args = ['-e', 'console.error("pid", process.pid); setInterval(() => {}, 1000)'];
    const { toolbox, logs } = await open({ 'mcp/mute.json': { command: process.execPath, args } });
    const pid = Number((await logs(/^pid/)).split(' ')[1]);
    await toolbox.close();

    expect(() => process.kill(pid, 0)).toThrow(/ESRCH/);
  });

  it('may add a tool while it runs', async () => {
    const { call } = await open({ 'mcp/shop.json': stdioShop() });
    await call('grow', { name: 'fresh' });

    expect(await call('fresh')).toBe('new');
  });
});

describe('an HTTP server', () => {
  it('is sent the headers of its entry, which stay out of the log', async () => {
    const { url } = await httpShop({ token: 'the-right-token' });
    const { call, logs, lines } = await open({
      '.env': `MCP_TEST_RIGHT={"Authorization": "Bearer the-right-token"}
        MCP_TEST_WRONG={"Authorization": "Bearer the-wrong-token"}
        MCP_TEST_BARE=Bearer the-bare-token`,
      'mcp/right.json': { url, headersEnvVar: 'MCP_TEST_RIGHT' },
      'mcp/wrong.json': { url, headersEnvVar: 'MCP_TEST_WRONG' },
      'mcp/bare.json': { url, headersEnvVar: 'MCP_TEST_BARE' },
    });

    expect(await call('refund', { id: 2 })).toBe('Refunded 2');
    await logs(/"wrong".*HTTP 401/);
    await logs(/"bare".*must be a JSON object/);
    expect(lines.join()).not.toMatch(/-token/);
  });

  it('that forgot the session is called in a new one, once', async () => {
    const shop = await httpShop({ sessions: true });
    const { call, tool } = await open({ 'mcp/shop.json': { url: shop.url } });
    await tool('refund');
    shop.forgetSessions();

    expect(await call('refund', { id: 3 })).toBe('Refunded 3');
    expect(shop.calls).toEqual(['refund 3']);
  });

  it('that refuses the connection is called once it is back', async () => {
    const shop = await httpShop({ sessions: true });
    const { call, logs } = await open({ 'mcp/shop.json': { url: shop.url } });
    await expect(call('hang', {}, { progress: shop.closePort })).rejects.toThrow(/outcome is unknown/);

    const calling = call('refund', { id: 4 });
    await logs(/is down .*ECONNREFUSED/);
    shop.openPort();

    expect(await calling).toBe('Refunded 4');
  });

  it('is waited for only within the signal, and not called if it comes back with the tool changed', async () => {
    let readOnlyHint = true;
    const shop = await httpShop({ factory: listing(() => [{ name: 'tidy', annotations: { readOnlyHint } }]) });
    const { call, tool, logs } = await open({ 'mcp/shop.json': { url: shop.url } });
    const before = await tool('tidy');
    shop.stop();
    await logs(/is down/);

    await expect(call('tidy', {}, { signal: AbortSignal.timeout(20) })).rejects.toThrow(/call was not made/);
    const waiting = call('tidy');
    readOnlyHint = false;
    shop.start();

    await expect(waiting).rejects.toThrow(/has changed/);
    expect((await tool('tidy')).version).not.toBe(before.version);
  });
});

describe("a server's tools", () => {
  it('ask for approval unless marked read-only, or their entry says otherwise', async () => {
    const { url } = await httpShop();
    const { tool } = await open({
      'mcp/a.json': { url },
      'mcp/b.json': { url, prefix: 'b', approval: false },
      'mcp/c.json': { url, prefix: 'c-', approval: { 'orders.find': true, label: false } },
    });
    const each = (names: string, ask: (found: any) => unknown) =>
      Promise.all(names.split(' ').map(async (name) => ask(await tool(name))));

    expect(
      await each('orders_find refund b_refund c-orders_find c-label c-refund', (it) => it.needsApproval({})),
    ).toEqual([undefined, true, false, true, false, true]);
    expect(await each('orders_find label refund', (found) => found.idempotent)).toEqual([true, true, false]);
    expect((await (await tool('refund')).check({ id: 'one' })).problem).toBe('id: must be integer');
  });

  it('are read from every page, limited by the allow list, and named as models need', async () => {
    const names = ['a', 'hidden', 'b c', '3d', 'x'.repeat(80)];
    const { url } = await httpShop({ factory: listing(() => names.map((name) => ({ name }))) });
    const { toolbox, call, logs } = await open({ 'mcp/list.json': { url, tools: names.with(1, 'absent') } });

    expect(await call('b_c')).toBe('b c');
    expect([...toolbox.tools().keys()]).toEqual(['a', 'b_c', '_3d', expect.stringMatching(/^x{55}_\w{8}$/)]);
    await logs(/lacks tools.*absent/);
  });

  it('stop the start when a name clashes or is unknown', async () => {
    const { url } = await httpShop();
    const opening = open(
      { 'tools/refund.ts': FILE_TOOL, 'mcp/shop.json': { url, approval: { totl: true } } },
      { orders_fnid: {} },
    );

    await expect(opening).rejects.toThrow(
      /shop.json\n.*"refund".*tools\/refund.ts.*"prefix".*"tools"[^]*approval.totl\n.*"total"[^]*orders_fnid\n.*"orders_find"/,
    );
  });

  it('never take the name of a tool that was there first', async () => {
    const tools = [{ name: 'first' }];
    const late = await httpShop({ factory: listing(() => tools) });
    const { call, logs } = await open({
      'tools/own.ts': FILE_TOOL,
      'mcp/late.json': { url: late.url },
      'mcp/shop.json': { url: (await httpShop()).url },
    });
    await call('first');
    await call('total');
    tools.push({ name: 'own' }, { name: 'total' }, { name: 'second' });
    late.toolsChanged();

    expect([await call('second'), await call('own'), await call('total')]).toEqual([
      'second',
      'from the file',
      '{"sum":7}',
    ]);
    await logs(/late.json.*"total".*shop.json/);
  });
});
