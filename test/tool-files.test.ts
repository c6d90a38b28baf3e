import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { loadBot, readBot } from '@gatehouse/config';
import { checkTools, jsonSchemaProblem, openToolbox } from '@gatehouse/tools';
import { describe, expect, it } from '@jest/globals';
import { botFolder, type Files, ROOT } from './support/index.js';

const quiet = () => undefined;
const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
const context: any = { idempotencyKey: 'key-1' };
const tool = (keys: string) => `export default { description: 'A tool', run: () => 'done', ${keys} };`;

function folderWith(files: Files, approvals = {}) {
  const agent = { 'agent.json': { name: 'tester', approvals }, 'agent.ts': 'export default () => "hi";' };
  const folder = botFolder({ ...agent, ...files });
  symlinkSync(`${ROOT}node_modules`, join(folder, 'node_modules'));
  return folder;
}

const open = async (files: Files, approvals = {}) => openToolbox(await loadBot(folderWith(files, approvals)), log);
const only = async (source: string) => (await open({ 'tools/it.ts': source })).tools().get('it')!;

describe('a tool file', () => {
  it('is a tool named after the file, which may import a helper', async () => {
    const toolbox = await open({
      'tools/_words.ts': 'export const greeting: string = "Hello";',
      'tools/greet.ts': `import { greeting } from './_words.ts';
        export default { description: 'Greet', timeoutSeconds: 5, run: (_, c) => greeting + ' ' + c.idempotencyKey };`,
    });
    const greet = toolbox.tools().get('greet')!;

    expect([...toolbox.tools().keys()]).toEqual(['greet']);
    expect(greet).toMatchObject({ description: 'Greet', idempotent: false, timeoutSeconds: 5 });
    expect(await greet.check({})).toEqual({ value: {} });
    expect(await greet.run({}, context)).toBe('Hello key-1');
  });

  it('has its arguments checked, with defaults filled in and nothing coerced', async () => {
    const { check } = await only(
      tool(`input: { type: 'object', required: ['amount'], additionalProperties: false, properties: {
        amount: { type: 'number' }, unit: { enum: ['EUR', 'USD'], default: 'EUR' }, to: { type: 'string', format: 'email' } } }`),
    );
    const given = { amount: 5 };

    expect(await check(given)).toEqual({ value: { amount: 5, unit: 'EUR' } });
    expect(given).toEqual({ amount: 5 });
    expect((await check({ amount: '5', unit: 'GBP', to: 'x', extra: 1 })).problem).toMatch(
      /"extra".*amount: must be number.*unit: .*"EUR","USD".*to: .*email/,
    );
  });

  it('may use a Standard Schema, which the model sees as JSON Schema', async () => {
    const { input, check } = await only(
      `import { z } from 'zod'; ${tool('input: z.object({ ids: z.array(z.int()), limit: z.int().default(3) })')}`,
    );

    expect(input).toMatchObject({ type: 'object', required: ['ids'] });
    expect(await check({ ids: [1] })).toEqual({ value: { ids: [1], limit: 3 } });
    expect((await check({ ids: ['a'] })).problem).toMatch(/^ids\.0: .*number/);
  });

  it('runs unasked only when its approval function gives exactly false', async () => {
    const { needsApproval } = await only(tool('approval: async (input) => input.verdict'));
    const inputs = [{ verdict: false }, { verdict: true }, { verdict: 0 }, {}, null];

    expect(await Promise.all(inputs.map(needsApproval))).toEqual([false, true, true, true, true]);
    expect(await (await only(tool(''))).needsApproval({})).toBeUndefined();
  });

  it('gives text, whatever it returns', async () => {
    const { run } = await only(`export default { description: 'Echo', run: ({ value }) => value };`);
    const shared = { n: 1 };
    const loop: any = { id: 2n ** 64n, twice: [shared, shared] };
    loop.self = loop;

    expect(await run({ value: 'a "b"' }, context)).toBe('a "b"');
    expect(await run({}, context)).toMatch(/no result/);
    expect(await run({ value: loop }, context)).toBe(
      '{"id":"18446744073709551616","twice":[{"n":1},{"n":1}],"self":"[circular]"}',
    );
  });

  it('has a version that changes with its text', async () => {
    const [first, same, changed] = await Promise.all([tool(''), tool(''), tool('idempotent: true')].map(only));

    expect(same!.version).toBe(first!.version);
    expect(changed!.version).not.toBe(first!.version);
  });
});

it('reports every bad tool and unknown name at once, each with its file and cause', async () => {
  const opening = open(
    {
      'tools/broken.ts': 'export default {',
      'tools/empty.ts': 'export const helper = 1;',
      'tools/keyword.ts': tool(`input: { type: 'object', requried: ['a'] }`),
      'tools/opaque.ts': tool(`input: { '~standard': { version: 1, vendor: 'x', validate: (value) => ({ value }) } }`),
      'tools/refund.ts': tool(`aproval: true, input: { type: 'object', properties: { a: { type: 'nuber' } } }`),
      'tools/runless.ts': `export default { description: 'A tool', approval: 'yes' };`,
      'tools/scalar.ts': tool(`input: { type: 'string' }`),
      'tools/v1.2.ts': tool(''),
    },
    { '*': {}, refnud: {}, broken: {} },
  );
  const { faults } = await opening.catch((error) => error);

  expect(faults.map(({ file, key = '', problem, fix }: any) => `${file} ${key} ${problem} ${fix}`)).toEqual(
    [
      /^tools\/broken.ts .*does not load/,
      /^tools\/empty.ts .*not a tool/,
      /^tools\/keyword.ts input .*"requried"/,
      /^tools\/opaque.ts input .*no JSON Schema/,
      /^tools\/refund.ts aproval .*"approval"/,
      /^tools\/refund.ts input .*properties\/a\/type/,
      /^tools\/runless.ts approval /,
      /^tools\/runless.ts run .*needs this function/,
      /^tools\/scalar.ts input .*"object"/,
      /^tools\/v1.2.ts .*Rename/,
      /^agent.json approvals.refnud .*"refund"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

it.each([
  ['draft-07', { $schema: 'http://json-schema.org/draft-07/schema#', items: [{ type: 'number' }] }],
  ['draft-07 that does not say so', { items: [{ type: 'number' }] }],
  ['2020-12', { $schema: 'https://json-schema.org/draft/2020-12/schema', prefixItems: [{ type: 'number' }] }],
  ['a schema marked $async', { $async: true, items: { type: 'number' } }],
  ['a schema that refers to itself', { type: ['array', 'number'], items: { $ref: '#' } }],
])('checks a value against %s', async (_, schema) => {
  expect(await jsonSchemaProblem(schema, [1])).toBeUndefined();
  expect(await jsonSchemaProblem({ ...schema }, ['1'])).toMatch(/^0: must be .*number/);
});

it('refuses to start or pass the check where "approval": false switches off a rule', async () => {
  const server = { command: process.execPath, args: [`${ROOT}test/mcp/shop-server.js`], approval: { refund: false } };
  const files = {
    'tools/it.ts': tool('approval: false'),
    'tools/free.ts': tool('approval: false'),
    'mcp/shop.json': server,
  };
  const folder = folderWith(files, { '*': { quorum: 1 }, it: {}, refund: {} });
  const faults = ['tools/it.ts', 'mcp/shop.json'].map((file) => ({
    file,
    key: 'approval',
    problem: expect.stringContaining('run unasked'),
  }));

  await expect(openToolbox(await loadBot(folder), log)).rejects.toMatchObject({ faults });
  expect(await checkTools(await readBot(folder))).toMatchObject(faults);
});
