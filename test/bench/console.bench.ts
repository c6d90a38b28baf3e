import { ROUTE_LIST } from '@gatehouse/admin';
import { expect, it } from '@jest/globals';
import { agentOn, Deployment, startScriptedModel, Visitor } from '../support/index.js';
import { EARLY_MESSAGE, fillings, LONG_THREAD } from './console-fill.js';

const MESSAGES = Number(process.env.MESSAGES ?? 1_000_000);
const LIMIT_MS = 200;
const RUNS = 5;

const HARD_CASES = [
  ...['order', 'n7', 'topic5', 'ancient', 'even odd', 'absent', 'warehouse order'].map(
    (q) => `/search?q=${encodeURIComponent(q)}`,
  ),
  `/search?q=order&after=${Math.floor(MESSAGES / 2)}`,
  '/conversations?after=100',
  '/conversations?connection=mock',
  '/conversations?connection=quiet',
  `/conversations/${LONG_THREAD}`,
  `/conversations/${LONG_THREAD}/messages`,
  `/conversations/${LONG_THREAD}/messages?after=1000`,
  `/traces/${EARLY_MESSAGE}`,
  '/overview?range=30d',
  '/failed?kind=delivery',
  '/failed?kind=event',
  '/audit?action=absent',
  '/audit?actor=absent',
  '/tickets?status=done',
];

it(`answers every list and search in under ${LIMIT_MS} ms, with ${MESSAGES} messages stored`, async () => {
  const deployment = await Deployment.of({
    'agent.json': agentOn(await startScriptedModel(), { limits: { callsPerMinute: 100_000 } }),
    'gateways/mock.json': { type: 'mock' },
  });
  await deployment.command('migrate');
  for (const statements of fillings(MESSAGES)) await Promise.all(statements.map((text) => deployment.sql(text)));
  const owner = await Visitor.owner(await deployment.up());
  const lists = ROUTE_LIST.flatMap(({ method, path }) =>
    method === 'GET' ? (/^\/workspaces\/:workspace(\/(?!search|export)[\w-]+)$/.exec(path)?.[1] ?? []) : [],
  );

  const figures = [];
  for (const path of [...lists, ...HARD_CASES]) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const start = performance.now();
      const { status, body } = await owner.call('GET', `/workspaces/default${path}`);
      times.push(Math.round(performance.now() - start));
      expect({ path, status, error: body.error }).toEqual({ path, status: 200 });
    }
    figures.push({ path, first: times[0], median: times.toSorted((a, b) => a - b)[RUNS >> 1] as number });
  }

  const lines = figures.map(
    ({ path, first, median }) => `${String(median).padStart(6)} ${String(first).padStart(6)}  ${path}`,
  );
  process.stdout.write(`median  first  (ms)\n${lines.join('\n')}\n`);
  expect(figures.filter(({ median }) => median >= LIMIT_MS)).toEqual([]);
});
