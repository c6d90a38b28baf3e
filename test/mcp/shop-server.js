// A server on the official package. Run as a program, it speaks on stdio.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const say = (text) => ({ content: [{ type: 'text', text }] });
const readOnly = { annotations: { readOnlyHint: true } };

/** `record` hears of each call that has an effect. */
export function shopServer(record) {
  const server = new McpServer({ name: 'shop', version: '1' }, { instructions: 'Look an order up first.' });
  const order = z.object({ id: z.int() });
  server.registerTool('orders.find', { description: 'Find an order', inputSchema: order, ...readOnly }, ({ id }) =>
    say(`Order ${id} is paid`),
  );
  server.registerTool('refund', { inputSchema: order }, ({ id }) => {
    record(`refund ${id}`);
    return say(`Refunded ${id}`);
  });
  server.registerTool('label', { annotations: { idempotentHint: true } }, () => ({
    content: [
      { type: 'text', text: 'The label:' },
      { type: 'image', mimeType: 'image/png', data: 'AAAA' },
      { type: 'resource', resource: { uri: 'shop://note', text: 'Fragile' } },
      { type: 'resource_link', uri: 'shop://terms', name: 'terms' },
    ],
  }));
  server.registerTool('total', { outputSchema: z.object({ sum: z.int() }), ...readOnly }, () => ({
    content: [],
    structuredContent: { sum: 7 },
  }));
  server.registerTool('fail', readOnly, () => ({ ...say('Out of stock'), isError: true }));
  server.registerTool('hang', readOnly, async ({ mcpReq }) => {
    const cancelled = new Promise((resolve) => mcpReq.signal.addEventListener('abort', resolve));
    record('hang');
    const params = { progressToken: mcpReq._meta?.progressToken, progress: 1, total: 3 };
    if (params.progressToken !== undefined) await mcpReq.notify({ method: 'notifications/progress', params });
    await cancelled;
    record('cancelled');
    return say('');
  });
  server.registerTool('grow', { inputSchema: z.object({ name: z.string() }) }, ({ name }) => {
    server.registerTool(name, readOnly, () => say('new'));
    return say('grown');
  });
  server.registerTool('about', readOnly, () =>
    say(JSON.stringify({ pid: process.pid, cwd: process.cwd(), env: process.env, args: process.argv.slice(2) })),
  );
  server.registerResource('terms', 'shop://terms', {}, ({ href }) => ({
    contents: [{ uri: href, text: 'No returns' }],
  }));
  server.registerPrompt('thank', { argsSchema: z.object({ who: z.string() }) }, ({ who }) => ({
    messages: [{ role: 'user', content: { type: 'text', text: `Thank ${who}` } }],
  }));
  return server;
}

if (import.meta.main) {
  console.error(`shop is open ${process.env.SHOP_TOKEN ?? ''}`);
  const record = (line) => appendFileSync('calls.log', `${line}\n`);
  serveStdio(() => shopServer(record), { legacy: process.argv.includes('--modern') ? 'reject' : 'serve' });
}
