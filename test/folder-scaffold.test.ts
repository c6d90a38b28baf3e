import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { Ajv } from 'ajv';
import { botFolder, Command, type Env, type Files, gatehouse, ROOT, Service } from './support/index.js';

const CODE_BOT = { 'agent.json': { name: 'a' }, 'agent.ts': 'export default () => "mine";' };

function folderWith(files: Files = {}) {
  const path = botFolder(files);
  const text = (file: string) => readFileSync(join(path, file), 'utf8');
  return {
    path,
    text,
    json: (file: string) => JSON.parse(text(file)),
    has: (file: string) => existsSync(join(path, file)),
    list: () => readdirSync(path).sort(),
    envMode: () => statSync(join(path, '.env')).mode & 0o777,
    run: (line: string, env?: Env) => gatehouse(line.split(' '), { cwd: path, env }),
    async faults() {
      return JSON.parse((await this.run('check --json')).stdout).faults;
    },
  };
}

describe('init', () => {
  it('starts a bot that answers at once, in the terminal and behind the key of "add agent"', async () => {
    const parent = folderWith();
    // Its input stays open, as in a script: a prompt would wait for ever.
    const init = new Command(['init', 'my bot'], {}, parent.path);
    expect(await init.exited).toBe(0);
    expect(init.stdout).toMatch(/gatehouse chat 'my bot'/);
    const folder = join(parent.path, 'my bot');
    const added = await gatehouse(['add', 'agent', folder]);
    const key = parseEnv(parent.text('my bot/.env')).AGENT_API_KEY;

    const bot = await new Service(['up', folder, '--port', 0]).ready();
    const keyed = await bot.post('/agent/invoke', { input: 'hello' }, { 'x-api-key': key });
    const unkeyed = await bot.post('/agent/invoke', { input: 'hello' });
    const chat = await gatehouse(['chat', folder], { input: 'hi\n' });

    expect(keyed.body.output).toMatch(/Demo agent.*hello/);
    expect(unkeyed.status).toBe(401);
    expect(chat.stdout).toMatch(/Demo agent.*hi/);
    expect(key).toMatch(/^\w{64}$/);
    expect(added.output + bot.output + parent.text('my bot/gateways/api.json')).not.toContain(key);
  });

  it('takes a model by flags, and keeps secrets private and out of git', async () => {
    const bot = folderWith();
    const flags =
      '--provider openai-compatible --model small --base-url http://127.0.0.1:9/v1 --api-key-env-var MY_KEY';

    const { stdout } = await bot.run(`init --name helper ${flags} --yes`);

    const agent = bot.json('agent.json');
    expect(agent).toMatchObject({ name: 'helper', model: { name: 'small', apiKeyEnvVar: 'MY_KEY' } });
    expect(new Ajv({ strict: false, validateFormats: false }).validate(bot.json(agent.$schema), agent)).toBe(true);
    expect(bot.list()).toEqual(['.env', '.gitignore', '.schemas', 'agent.json']);
    expect([bot.text('.gitignore'), bot.envMode()]).toEqual(['.env\n.gatehouse/\n', 0o600]);
    expect(stdout).toContain('Set MY_KEY in .env');
    expect(await bot.faults()).toEqual([]);
  });

  it("overwrites none of the user's files", async () => {
    const bot = folderWith({ 'agent.ts': 'mine', '.env': 'A=1', '.gitignore': 'dist\n/.env' });

    const withModel = await bot.run('init --provider ollama --model small');
    const first = await bot.run('init --name first');
    const second = await bot.run('init --name second');

    expect([withModel.code, first.code, second.code]).toEqual([1, 0, 1]);
    expect(['agent.ts', '.env', '.gitignore'].map(bot.text)).toEqual(['mine', 'A=1', 'dist\n/.env\n.gatehouse/\n']);
    expect(bot.json('agent.json').name).toBe('first');
    expect(bot.json('agent.json').description).toBeUndefined();
  });

  it.each([
    ['init --provider openai-compatible', /--model is required.*\n--base-url is required/],
    ['init --provider opneai --model x', /--provider: .*Use one of: .*openai/],
    ['init --api-key=sk-Pasted', /--api-key is not taken/],
    ['init --key=sk-Pasted', /unknown option '--key'/],
    ['init notes/bot', /cannot be written \(ENOTDIR\)/],
    ['add telegram', /no agent.json.*gatehouse init/],
  ])('refuses "%s", and writes nothing', async (line, words) => {
    const bot = folderWith({ notes: '' });

    const { code, output } = await bot.run(line);

    expect([code, output, bot.list()]).toEqual([1, expect.stringMatching(words), ['notes']]);
    expect(output).not.toContain('Pasted');
  });
});

describe('add <type>', () => {
  it('writes a connection from flags, and says what is left to do', async () => {
    const bot = folderWith({ ...CODE_BOT, '.env': '# mine\nA="1"', '.schemas/gateway.json': 'old' });

    const { stdout } = await bot.run('add telegram --api-base-url http://127.0.0.1:9 --quota false --no-pacing');

    const { $schema, ...entry } = bot.json('gateways/telegram.json');
    expect(entry).toEqual({
      type: 'telegram',
      botTokenEnvVar: 'TELEGRAM_BOT_TOKEN',
      apiBaseUrl: 'http://127.0.0.1:9',
      quota: false,
      pacing: false,
      allowFrom: [],
    });
    expect(bot.json(join('gateways', $schema))).toHaveProperty('anyOf');
    expect([bot.text('.env'), bot.envMode()]).toEqual(['# mine\nA="1"\nTELEGRAM_BOT_TOKEN=\n', 0o600]);
    expect(stdout).toMatch(/@BotFather.*Set TELEGRAM_BOT_TOKEN.*Nobody is admitted until allowFrom/s);
    expect(stdout).not.toContain('/webhooks');
    expect(await bot.faults()).toEqual([]);
  });

  it('gives each further connection its own file, variables and route', async () => {
    const bot = folderWith({ ...CODE_BOT, '.env': 'GITHUB_TOKEN=mine\n' });

    await bot.run('add github --bot-name one --allow-from ada,7 --allow-from bo', { GITHUB_WEBHOOK_SECRET: 'real' });
    const second = await bot.run('add github --bot-name two');
    const third = await bot.run('add github --name docs');
    const twin = await bot.run('add github --name Docs');

    expect(bot.json('gateways/github.json').allowFrom).toEqual(['ada', '7', 'bo']);
    expect(bot.json('gateways/github-2.json').tokenEnvVar).toBe('GITHUB_TOKEN_2');
    expect(bot.json('gateways/docs.json').tokenEnvVar).toBe('GITHUB_TOKEN_DOCS');
    const variables = parseEnv(bot.text('.env'));
    expect(variables).toMatchObject({ GITHUB_TOKEN: 'mine', GITHUB_BOT_NAME: 'one', GITHUB_BOT_NAME_2: 'two' });
    expect(variables).not.toHaveProperty('GITHUB_WEBHOOK_SECRET');
    expect(second.stdout).toContain('/webhooks/github/github-2');
    expect(third.stdout).toContain('/webhooks/github now leads to it');
    expect([twin.code, twin.stderr]).toEqual([1, expect.stringContaining('gateways/docs.json is there already')]);
    expect(await bot.faults()).toEqual([]);
  });

  it('lists the flags of a type', async () => {
    const { code, stdout } = await gatehouse(['add', 'telegram', '--help']);

    expect(code).toBe(0);
    expect(stdout).toMatch(/--name.*--bot-token-env-var.*--api-base-url.*--allow-from/s);
  });

  it.each([
    ['add telgram', /nearest is "telegram"/],
    ['add telegram --allow-from @ada --poll-interval-seconds x', /--poll-interval-seconds: .*\n--allow-from: /],
    ['add telegram --name ../outside', /--name: /],
    ['add telegram --bot-token 1:Pasted', /--bot-token is not taken/],
    ['add telegram --bot-token-env-var 1:Pasted', /not the name of an environment variable/],
    ['add telegram --token=1:Pasted', /unknown option '--token'/],
    ['add telegram 1:Pasted', /no agent.json/],
    ['add telegram . 1:Pasted', /too many arguments/],
    ['add agent --path /healthz', /--path: /],
  ])('refuses "%s", and writes nothing', async (line, words) => {
    const bot = folderWith(CODE_BOT);

    const { code, output } = await bot.run(line);

    expect([code, output, bot.list()]).toEqual([1, expect.stringMatching(words), ['agent.json', 'agent.ts']]);
    expect(output).not.toContain('Pasted');
  });

  it('gives a second exposure its own path and key', async () => {
    const bot = folderWith(CODE_BOT);

    await bot.run('add agent');
    const taken = await bot.run('add agent --path /agent');
    await bot.run('add agent');

    expect(taken.stderr).toContain('Another exposure has this path');
    expect(new Set(Object.values(parseEnv(bot.text('.env')))).size).toBe(2);
    expect(await bot.faults()).toEqual([]);
  });
});

describe('add model', () => {
  it('turns the quick-start into a bot with a model, and keeps its code', async () => {
    const bot = folderWith({ 'agent.ts.bak': 'older' });
    for (const file of ['agent.json', 'agent.ts']) cpSync(`${ROOT}examples/quickstart/${file}`, join(bot.path, file));
    const code = bot.text('agent.ts');

    await bot.run('add model --provider anthropic --model large');

    expect(bot.json('agent.json').model).toEqual({
      provider: 'anthropic',
      name: 'large',
      apiKeyEnvVar: 'ANTHROPIC_API_KEY',
    });
    expect(bot.text('agent.json')).not.toMatch(/demo/i);
    expect([bot.has('agent.ts'), bot.text('agent.ts.bak'), bot.text('agent.ts.bak-2')]).toEqual([false, 'older', code]);
    expect(await bot.faults()).toEqual([]);
  });

  it("keeps comments and other keys, and leaves one server's URL and key behind for another", async () => {
    const agentWith = (...model: string[]) =>
      ['{', '    "name": "a", // mine', '    "description": "Ours",', '    "model": {']
        .concat(['// warm', '"temperature": 1,', ...model].map((line) => `        ${line}`))
        .concat('    }', '}')
        .join('\r\n');
    const server = ['"baseUrl": "http://127.0.0.1:9",', '"apiKeyFile": "key"'];
    const bot = folderWith({ 'agent.json': agentWith('"provider": "openai",', '"name": "a",', ...server) });

    await bot.run('add model --model b');
    expect(bot.text('agent.json')).toBe(agentWith('"provider": "openai",', '"name": "b",', ...server));
    await bot.run('add model --provider ollama --model c');
    expect(bot.text('agent.json')).toBe(agentWith('"provider": "ollama",', '"name": "c"'));
  });
});
