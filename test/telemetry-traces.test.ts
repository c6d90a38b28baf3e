import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { until } from '@gatehouse/testing';
import { beforeAll, expect, it } from '@jest/globals';
import {
  agentOn,
  atEnd,
  MOCK,
  observedBot,
  openTo,
  pointAt,
  ProgramThread,
  type Service,
  SERVICES,
  startBot,
  startObedientModel,
  tell,
  textsUpTo,
  toolFile,
  writeFiles,
} from './support/index.js';

const valuesOf = (attributes: any[]) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** Takes OTLP over HTTP, as JSON. */
async function startReceiver() {
  const spans: any[] = [];
  const receive = async (request: IncomingMessage, response: ServerResponse) => {
    if (request.url !== '/v1/traces') return void response.writeHead(404).end();
    for (const { resource, scopeSpans } of JSON.parse(await text(request)).resourceSpans) {
      const service = valuesOf(resource.attributes)['service.name'];
      for (const span of scopeSpans.flatMap((scope: any) => scope.spans))
        spans.push({ ...span, service, attributes: valuesOf(span.attributes) });
    }
    response.writeHead(200, { 'content-type': 'application/json' }).end('{}');
  };
  const server = createServer((request, response) => void receive(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '50',
  };
  const traceOf = (id: string, size: number) =>
    until(() => {
      const trace = spans.filter(({ traceId }) => traceId === id);
      return trace.length >= size && trace;
    });
  const first = (matches: (span: any) => boolean) => until(() => spans.find(matches));
  return { spans, env, traceOf, first };
}

/** One line for each span that descends from `parent`, indented by depth. */
const outline = (trace: any[], parent?: string, indent = ''): string[] =>
  trace
    .filter(({ parentSpanId }) => (parentSpanId || undefined) === parent)
    .map((span) => [`${indent}${span.name} @${span.service}`, ...outline(trace, span.spanId, `${indent} `)])
    .sort(([a = ''], [b = '']) => a.localeCompare(b))
    .flat();

let receiver: Awaited<ReturnType<typeof startReceiver>>;
let bot: Awaited<ReturnType<typeof observedBot>>;
const services: Record<string, Service> = {};

beforeAll(async () => {
  receiver = await startReceiver();
  bot = await observedBot(receiver.env);
  await Promise.all(SERVICES.map(async (name) => (services[name] = await bot.deployment.run(name))));
  pointAt(services.webhooks!, bot.github, 'github');
});

it('follows one message through four processes in one trace, with none of its text', async () => {
  await tell(bot.github, { thread: 1, text: 'note 7391' });
  await textsUpTo(bot.github, 1, 'results: did note 7391');

  const { traceId } = await receiver.first(({ name }) => name === 'receive github');
  const trace = await receiver.traceOf(traceId, 7);
  expect(outline(trace)).toEqual([
    'receive github @gatehouse-webhooks',
    ' admit github @gatehouse-orchestrator',
    '  invoke_agent tester @gatehouse-runner',
    '   chat fake @gatehouse-runner',
    '   chat fake @gatehouse-runner',
    '   deliver github @gatehouse-egress',
    '   execute_tool note @gatehouse-runner',
  ]);
  expect(trace.find(({ name }) => name === 'chat fake').attributes).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'openai-compatible',
    'gen_ai.request.model': 'fake',
    'gen_ai.usage.input_tokens': 10,
    'gen_ai.usage.output_tokens': 5,
  });
  expect(JSON.stringify(trace)).not.toMatch(/note 7391|amount/);
});

it('keeps the traces of messages that share batches apart', async () => {
  const threads = [11, 12, 13, 14, 15, 16];
  for (const thread of threads) bot.telegram.say({ thread, text: 'hello' });
  const received = () => receiver.spans.filter(({ name }) => name === 'receive telegram');
  await until(() => received().length === threads.length);

  for (const { traceId, service } of received()) {
    const trace = await receiver.traceOf(traceId, 5);
    expect([service, outline(trace).length]).toEqual(['gatehouse-connector', 5]);
    expect(new Set(trace.map(({ attributes }) => attributes['gen_ai.conversation.id'])).size).toBe(1);
  }
});

it("continues a caller's trace, marks a failure in it, and names it in the log", async () => {
  const [traceId, parent] = ['a1'.repeat(16), 'b2'.repeat(8)];
  await services.api!.post('/agent/invoke', { input: 'fail' }, { traceparent: `00-${traceId}-${parent}-01` });

  const trace = await receiver.traceOf(traceId, 4);
  expect(outline(trace, parent)).toEqual([
    'receive agent @gatehouse-api',
    ' admit agent @gatehouse-orchestrator',
    '  invoke_agent tester @gatehouse-runner',
    '   chat fake @gatehouse-runner',
  ]);
  const failed = trace.filter(({ status }) => status.code === 2).map(({ name }) => name as string);
  expect(failed.sort()).toEqual(['chat fake', 'invoke_agent tester']);
  const [line] = await services.runner!.prints(/^.*A turn failed.*$/m);
  expect(JSON.parse(line).trace_id).toBe(traceId);
});

it('keeps one trace across an approval and a restart, takes none from a webhook, and records text if asked', async () => {
  const model = await startObedientModel();
  const { deployment, bot: first } = await startBot(
    {
      'agent.json': agentOn(model),
      'gateways/mock.json': openTo(MOCK, { allowFrom: ['ada'] }),
      ...toolFile('refund', { more: 'approval: true' }),
    },
    { ...receiver.env, OTEL_SERVICE_NAME: 'shop', OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' },
  );
  const thread = new ProgramThread(first, 'mock');
  const event = { text: 'refund 5', userID: 'ada', threadID: thread.threadID };
  await first.post('/gateways/mock/events', event, { traceparent: `00-${'c3'.repeat(16)}-${'d4'.repeat(8)}-01` });
  const { request } = await thread.nth('approval');
  await first.stop();
  thread.service = await deployment.up();
  await thread.decide(request, 'approve');

  const { traceId } = await receiver.first(({ name }) => name === 'receive mock');
  expect(traceId).not.toBe('c3'.repeat(16));
  expect(await receiver.first(({ name }) => name === 'execute_tool refund')).toMatchObject({
    traceId,
    service: 'shop',
    attributes: { 'gen_ai.tool.call.arguments': '{"amount":5}' },
  });
});

it('answers while the collector is away, and says so in the log', async () => {
  const { bot: alone } = await startBot(
    { 'agent.json': agentOn(bot.model), 'gateways/api.json': { exposes: 'agent', path: '/agent', public: true } },
    { ...receiver.env, OTEL_EXPORTER_OTLP_ENDPOINT: `${receiver.env.OTEL_EXPORTER_OTLP_ENDPOINT}/nowhere` },
  );
  expect((await alone.post('/agent/invoke', { input: 'hello' })).status).toBe(200);
  await alone.prints(/Traces are not being exported/);
});

it('loads neither package while tracing and metrics are off', async () => {
  const { deployment } = bot;
  writeFiles(deployment.folder, {
    'imports.mjs': `
      import { registerHooks } from 'node:module';
      registerHooks({ resolve(name, context, next) {
        if (/^(@opentelemetry|@prometheus-io|pino$)/.test(name)) console.error('imports ' + name);
        return next(name, context);
      } });`,
  });
  Object.assign(deployment.env, {
    OTEL_SDK_DISABLED: 'true',
    NODE_OPTIONS: `--import ${deployment.folder}/imports.mjs`,
  });
  const api = await deployment.run('api');
  await api.post('/agent/invoke', { input: 'hello' });
  expect(new Set(api.stderr.match(/(?<=imports )\S+/g))).toEqual(new Set(['pino']));
});
