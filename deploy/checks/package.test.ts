import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { botFolder, ROOT, writeFiles } from '../../test/support/index.js';
import { run, serve } from './support/programs.js';

// As in a user's shell, with none of the settings that `npm run` passes on from this checkout.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|GATEHOUSE_.*_URL)/.test(name)));

const SOURCES = {
  'npm pack': async () => {
    const folder = botFolder();
    await run('npm', ['pack', '--pack-destination', folder], { env });
    return join(folder, readdirSync(folder)[0]);
  },
  // The last commit, and not what is changed since.
  git: async () => `git+file://${ROOT.slice(0, -1)}#${(await run('git', ['rev-parse', 'HEAD'])).trim()}`,
};

const AUTHORS_FILES = {
  'bot/tools/double.ts': `
    import type { ToolDefinition } from 'gatehouse';
    export default {
      description: 'Double a number',
      input: { type: 'object', properties: { n: { type: 'number' } } },
      run: ({ n }, { person }) => {
        // @ts-expect-error The context has real types.
        void person.noSuchKey;
        return String(n * 2);
      },
    } satisfies ToolDefinition<{ n: number }>;`,
  'bot/agent.ts': `
    import type { AgentFunction } from 'gatehouse';
    export default (({ text, messages }) => {
      const last = messages.at(-1);
      return last?.role === 'tool' ? last.text : { tool: 'double', input: { n: Number(text) } };
    }) satisfies AgentFunction;`,
  'try.ts': `
    import { startTestBot } from 'gatehouse/testing';
    const bot = await startTestBot('bot');
    console.log((await bot.thread().say('21')).text);
    await bot.stop();`,
  'tsconfig.json': { compilerOptions: { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true } },
};

it.each(Object.entries(SOURCES))('installs from %s, and runs, serves its pages and tests a bot', async (_, source) => {
  const cwd = botFolder({ 'package.json': { type: 'module' } });
  const options = { cwd, env };
  await run('npm', ['install', '--no-audit', await source()], options);
  const gatehouse = join(cwd, 'node_modules/.bin/gatehouse');

  await run(gatehouse, ['init', 'bot', '--yes'], options);
  writeFiles(cwd, { 'bot/gateways/chat.json': { exposes: 'webui', path: '/chat', public: true } });
  const up = await serve(gatehouse, ['up', 'bot', '--port', '0'], /running at (\S+)\n/, options);
  expect(await run(gatehouse, ['chat', 'bot'], { ...options, input: 'hello\n' })).toContain('You said: hello');
  expect(up.output()).not.toMatch(/Building|Installing/);

  writeFiles(cwd, AUTHORS_FILES);
  await run(`${ROOT}node_modules/.bin/tsc`, [], options);
  expect(await run(process.execPath, ['try.ts'], options)).toBe('42\n');

  const page = await (await fetch(`${up.match[1]}/chat`)).text();
  const script = await fetch(up.match[1] + /<script[^>]* src="([^"]+)"/.exec(page)?.[1]);
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
});
