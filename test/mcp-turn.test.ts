import { startFakeModel } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { stdioShop } from './mcp/servers.js';
import { agentOn, closedAtEnd, startBot } from './support/index.js';

it("lets the model call a server's tool, and ends the server with the bot", async () => {
  const model = await closedAtEnd(startFakeModel());
  model.respond = ({ messages }) => {
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    if (results.length > 0) return JSON.stringify(results);
    return {
      toolCalls: [
        { name: 'orders_find', arguments: { id: 7 } },
        { name: 'about', arguments: {} },
      ],
    };
  };
  const { bot } = await startBot({
    'agent.json': agentOn(model),
    'gateways/api.json': { exposes: 'agent', path: '/agent', public: true },
    'mcp/shop.json': stdioShop({ tools: ['orders.find', 'about'] }),
  });
  await bot.prints(/An MCP server is connected/);

  const { body } = await bot.post('/agent/invoke', { input: 'Is order 7 paid?' });
  const [order, about] = JSON.parse(body.output);

  expect(model.requests[0]?.tools).toMatchObject([
    { function: { name: 'orders_find', description: 'Find an order', parameters: { required: ['id'] } } },
    { function: { name: 'about' } },
  ]);
  expect(order).toBe('Order 7 is paid');
  expect(await bot.stop()).toBe(0);
  expect(() => process.kill(JSON.parse(about).pid, 0)).toThrow(/ESRCH/);
});

it('imports no MCP package and no validator for a bot with no tools', async () => {
  const spy = `import { registerHooks } from 'node:module';
    registerHooks({ resolve: (name, context, next) => (console.error('imports', name, 'from', context.parentURL), next(name, context)) });`;
  const { bot } = await startBot(
    { 'agent.json': { name: 'tester' }, 'agent.ts': 'export default () => "hi";' },
    { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(spy)}` },
  );

  await bot.prints(/imports jiti/);
  // Fastify loads Ajv for itself, so only our own imports of it count.
  expect(bot.stderr.match(/imports (@modelcontextprotocol|ajv\S* from \S*\/dist\/bin\/).*/g)).toBeNull();
});
