import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { startFakeGitHub, startFakeServer, startFakeTelegram } from '@gatehouse/testing';
import { expect, it } from '@jest/globals';
import { httpShop, stdioShop } from './mcp/servers.js';
import { agentOn, botFolder, closedAtEnd, Deployment, gatehouse, openTo, startScriptedModel } from './support/index.js';

/** Each finding as "subject level: text fix". */
function linesOf(stdout: string): string[] {
  return JSON.parse(stdout).findings.map(
    ({ subject, level, text, fix = '' }: any) => `${subject} ${level}: ${text} ${fix}`,
  );
}
const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

it('passes a sound bot that is not running, with one call of the model and no message', async () => {
  const model = await startScriptedModel();
  const telegram = await closedAtEnd(startFakeTelegram());
  const deployment = await Deployment.of(
    { 'agent.json': agentOn(model), 'gateways/chat.json': openTo(telegram), 'mcp/shop.json': stdioShop() },
    telegram.env,
  );

  const { code, stdout } = await deployment.command('doctor', '--json');
  expect([code, JSON.parse(stdout).ok, model.requests.length]).toEqual([0, true, 1]);
  expect(linesOf(stdout)).toEqual(
    expect.arrayContaining(
      matching(
        /^Folder ok/,
        /^Model ok: fake answers/,
        /^gateways\/chat.json ok: .*@GatehouseBot/,
        /^mcp\/shop.json ok: .*\d+ tools/,
        /^NATS ok: NATS 2\.\d+/,
        /^NATS warning: .*power cut.*sync_interval/,
        /^Redis ok: Redis \d+\./,
        /^Postgres ok: Postgres \d+/,
        /^Postgres warning: The schema lacks.*gatehouse migrate/,
      ),
    ),
  );
  expect([...telegram.callsOf('getUpdates'), ...telegram.callsOf('sendMessage')]).toEqual([]);

  await deployment.command('migrate');
  expect((await deployment.command('doctor')).stdout).toMatch(
    /Postgres\n.*\n +ok +The schema is up to date[^]*\n0 errors, /,
  );
});

it('finds every fault at once, each with its fix, and shows no secret', async () => {
  const model = await startScriptedModel({ apiKey: 'the-right-key' });
  const [telegram, github] = await Promise.all([closedAtEnd(startFakeTelegram()), closedAtEnd(startFakeGitHub())]);
  const shop = await httpShop({ token: 'the-right-token' });
  const hangsUp = await closedAtEnd(startFakeServer((_, response) => void response.destroy()));
  const { host } = new URL(hangsUp.url);
  telegram.setWebhook(true);
  const folder = botFolder({
    'agent.json': { name: 'tester', model: { ...agentOn(model).model, apiKeyEnvVar: 'MODEL_KEY' } },
    'gateways/chat.json': telegram.connection,
    'gateways/code.json': openTo(github),
    'gateways/unset.json': openTo(telegram, { botTokenEnvVar: 'NO_SUCH_TOKEN' }),
    'gateways/typo.json': { type: 'telegran' },
    'gateways/api.json': { exposes: 'agent', path: '/agent', apiKeyEnvVar: 'NO_SUCH_KEY' },
    'mcp/dies.json': { command: process.execPath, args: ['-e', 'console.error("No such shop"); process.exit(1)'] },
    'mcp/locked.json': { url: shop.url },
  });
  const wrong = { MODEL_KEY: 'a-wrong-secret-key', GITHUB_TOKEN: 'a-wrong-secret-token' };
  const servers = {
    GATEHOUSE_REDIS_URL: `redis://:a-wrong-secret@${host}`,
    GATEHOUSE_DATABASE_URL: `postgres://me:a-wrong-secret@${host}/bot`,
  };

  const { code, stdout, output } = await gatehouse(['doctor', folder, '--json'], {
    env: { ...telegram.env, ...github.env, ...wrong, ...servers },
  });
  expect(code).toBe(1);
  expect(linesOf(stdout).filter((line) => /^\S+ error/.test(line))).toEqual(
    matching(
      /^Folder .*gateways\/typo.json.*Use one of/,
      /^Model .*refused the API key.*agent.json/s,
      /^gateways\/chat.json .*webhook.*deleteWebhook/,
      /^gateways\/code.json .*Bad credentials.*expired/,
      /^gateways\/unset.json .*NO_SUCH_TOKEN is not set.*\.env/,
      /^gateways\/api.json .*NO_SUCH_KEY is not set/,
      /^mcp\/dies.json .*"command"/,
      /^mcp\/locked.json .*401.*headers/,
      /^Redis .*GATEHOUSE_REDIS_URL/s,
      /^Postgres .*GATEHOUSE_DATABASE_URL/s,
    ),
  );
  expect(linesOf(stdout)).toEqual(
    expect.arrayContaining(
      matching(/^gateways\/chat.json warning: Nobody is admitted/, /^NATS ok: .*starts its own NATS 2/),
    ),
  );
  expect(JSON.parse(stdout).findings.filter(({ level, fix }: any) => level !== 'ok' && !fix)).toEqual([]);
  expect(output).not.toContain('a-wrong-secret');
  expect(existsSync(join(folder, '.gatehouse'))).toBe(false);
});

it('names the programs that up would start, where no URL is set', async () => {
  const folder = botFolder({ 'agent.json': { name: 'tester' }, 'agent.ts': "export default () => 'hello';" });
  const { code, stdout } = await gatehouse(['doctor', folder]);
  expect([code, stdout.match(/starts its own \w+ \d+\.\d+/g)?.length]).toEqual([0, 3]);
});

it('gives up on what never answers', async () => {
  const silent = await closedAtEnd(startFakeServer(() => undefined));
  const folder = botFolder({
    'agent.json': agentOn(silent),
    'gateways/chat.json': { type: 'telegram', botTokenEnvVar: 'TOKEN', apiBaseUrl: silent.url },
    'mcp/silent.json': { url: silent.url },
  });
  const { code, stdout } = await gatehouse(['doctor', folder, '--json', '--timeout', 1], { env: { TOKEN: '1:token' } });
  expect(code).toBe(1);
  expect(linesOf(stdout)).toEqual(
    expect.arrayContaining(
      matching(
        /^Model error: No answer within 1 s/,
        /^gateways\/chat.json error: No answer/,
        /^mcp\/silent.json error: No answer/,
      ),
    ),
  );
});
