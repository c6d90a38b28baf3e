import { beforeAll, describe, expect, it } from '@jest/globals';
import { botFolder, Deployment, type Files, gatehouse, Service } from './support/index.js';

const BASE = {
  'agent.json': { name: 'coded', instructions: 'Be brief.', limits: { stallSeconds: 2 } },
  'gateways/api.json': { exposes: 'agent', path: '/agent', apiKeyEnvVar: 'AGENT_KEY' },
};

const AGENT = `
  export default function (input: { text: string }) {
    const forms: Record<string, () => unknown> = {
      string: () => 'one two',
      promise: async () => 'one two',
      array: () => ['one', ' two'],
      *generator() { yield 'one'; yield ' two'; },
      async *asyncGenerator() { yield 'one'; yield ' two'; },
      stray() { void Promise.reject(new Error('left unhandled')); return 'one two'; },
      input: () => JSON.stringify(input),
      throws() { throw new Error('the detail of the fault'); },
      async *throwsLater() { yield 'one'; throw null; },
      nothing: () => undefined,
      number: () => 5,
      hangs: () => new Promise(() => {}),
    };
    return forms[input.text]();
  }`;

let deployment: Deployment;

beforeAll(async () => {
  deployment = await Deployment.of({ ...BASE, 'agent.ts': AGENT }, { AGENT_KEY: 'key' });
});

const invoke = (bot: Service, body: object) => bot.post('/agent/invoke', body, { 'x-api-key': 'key' });
const upWith = (files: Files) => ['up', botFolder({ ...BASE, ...files }), '--port', 0];

describe('agent.ts', () => {
  let bot: Service;

  beforeAll(async () => {
    bot = await deployment.up();
  });

  it.each(['string', 'promise', 'array', 'generator', 'asyncGenerator'])('may answer with a %s', async (input) => {
    expect((await invoke(bot, { input })).body.output).toBe('one two');
  });

  it('is told the text, the thread so far, the person and the params', async () => {
    await invoke(bot, { input: 'string', threadId: 'told' });
    const { body } = await invoke(bot, { input: 'input', threadId: 'told', userId: 'u7', params: { plan: 'pro' } });

    expect(JSON.parse(body.output)).toMatchObject({
      text: 'input',
      instructions: 'Be brief.',
      person: { id: 'u7' },
      connection: 'api',
      params: { plan: 'pro' },
      messages: [
        { role: 'user', text: 'string' },
        { role: 'assistant', text: 'one two' },
        { role: 'user', text: 'input' },
      ],
    });
  });

  it.each([
    ['throws', /threw an error/],
    ['throwsLater', /threw an error/],
    ['nothing', /neither text nor a tool call/],
    ['number', /neither text nor a tool call/],
    ['hangs', /silent for 2 s/],
  ])('fails only its own turn with %s', async (input, cause) => {
    const failed = await invoke(bot, { input, threadId: input });
    expect([failed.status, failed.body.cause]).toEqual([502, expect.stringMatching(cause)]);
    expect(failed.text).not.toContain('the detail');
    expect((await invoke(bot, { input: 'string', threadId: input })).body.output).toBe('one two');
  });

  it('has what it throws or leaves unhandled logged, and the bot lives on', async () => {
    await invoke(bot, { input: 'throws' });
    await invoke(bot, { input: 'stray' });
    await bot.prints(/the detail of the fault[^]*left unhandled/);
    expect(await bot.stop()).toBe(0);
  });
});

describe('loading agent.ts', () => {
  const ENUM = `
    import { shout } from './words';
    enum Mood { Glad = 'glad' }
    export default ({ text }: { text: string }) => shout(text) + ' ' + Mood.Glad;`;
  const WORDS = 'export const shout = (text: string): string => text.toUpperCase();';

  it.each(['commonjs', 'module'])('takes an enum and an import with no extension, in a %s folder', async (type) => {
    const files = { 'package.json': { type }, 'agent.ts': ENUM, 'words.ts': WORDS };
    const bot = await new Service(upWith(files), deployment.env).ready();
    expect((await invoke(bot, { input: 'hello' })).body.output).toBe('HELLO glad');
  });

  it('stops the start with the cause, and no stack, when the file is faulty', async () => {
    const start = (code: string) => gatehouse(upWith({ 'agent.ts': code }), { env: deployment.env });
    const [throwing, noFunction] = await Promise.all([
      start('throw new Error("no luck");'),
      start('export const a = 1;'),
    ]);

    expect([throwing.code, throwing.stderr]).toEqual([1, expect.stringMatching(/agent\.ts.*no luck/s)]);
    expect([noFunction.code, noFunction.stderr]).toEqual([1, expect.stringMatching(/agent\.ts.*not a function/s)]);
    expect(throwing.output + noFunction.output).not.toMatch(/^\s+at /m);
  });
});
