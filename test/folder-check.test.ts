import { expect, it } from '@jest/globals';
import { botFolder, gatehouse } from './support/index.js';

const faulty = {
  'agent.json': { nmae: 'a', model: { provider: 'openai-compatible', name: 7 } },
  'gateways/broken.json': '{ "type": ',
  'gateways/chat.json': { type: 'telegram', gatewaySession: { policy: 'wait' } },
  'gateways/fax.json': { type: 'fax' },
};
const places = [
  'agent.json: model.baseUrl',
  'agent.json: model.name',
  'agent.json: name',
  'agent.json: nmae',
  'gateways/broken.json',
  'gateways/chat.json: botTokenEnvVar',
  'gateways/chat.json: gatewaySession.policy',
  'gateways/fax.json: type',
];

it('lists every fault at once with file, key and fix, as text or JSON, and starts nothing', async () => {
  const folder = botFolder(faulty);

  const text = await gatehouse(['check', folder]);
  const json = await gatehouse(['check', folder, '--json']);
  const up = await gatehouse(['up', folder, '--port', 0]);

  const { ok, faults } = JSON.parse(json.stdout);
  const placeOf = ({ file, key }) => (key ? `${file}: ${key}` : file);
  expect([text.code, json.code, up.code, ok]).toEqual([1, 1, 1, false]);
  expect(faults.map(placeOf).sort()).toEqual(places);
  for (const fault of faults) {
    expect(fault.fix).toMatch(/\w/);
    expect(text.stdout).toContain(`${placeOf(fault)}\n  ${fault.problem} ${fault.fix}`);
  }
  expect(text.stdout).toContain('8 faults');
  expect(up.output).toBe(text.stdout);
});

it('passes a sound folder whose secrets are unset', async () => {
  const cwd = botFolder({
    'agent.json': { name: 'a', model: { provider: 'openai', name: 'any' } },
    'gateways/chat.json': { type: 'telegram', botTokenEnvVar: 'UNSET' },
  });

  const { code, stdout } = await gatehouse(['check', '--json'], { cwd });

  expect([code, JSON.parse(stdout)]).toEqual([0, { ok: true, faults: [] }]);
});

it('points to init in a folder that holds no bot', async () => {
  expect(await gatehouse(['check', botFolder()])).toMatchObject({ code: 1, stdout: expect.stringContaining('init') });
});

it.each(['123456789:AAHpasted0Secret1xxxxxxxxxxxxxxxxxx', 'PASTED0SECRET1ABCDEF0123456789AB'])(
  'refuses the secret %s wherever it is pasted, and never echoes it',
  async (secret) => {
    const telegram = { type: 'telegram', botTokenEnvVar: 'TOKEN' };
    const files = {
      'agent.json': { name: 'a', model: { provider: 'openai', name: 'any', apiKeyEnvVar: secret } },
      'gateways/variable.json': { ...telegram, botTokenEnvVar: secret },
      'gateways/value.json': { ...telegram, botToken: secret },
      'gateways/key.json': { ...telegram, [secret]: true },
      'gateways/type.json': { type: secret },
      'gateways/choice.json': { ...telegram, audience: secret },
      'gateways/sender.json': { ...telegram, allowFrom: [secret] },
      'gateways/url.json': { ...telegram, apiBaseUrl: `https://bot:${secret}@example.com` },
      'gateways/unquoted.json': `{ "botTokenEnvVar": ${secret} }`,
    };
    const folder = botFolder(files);

    const runs = await Promise.all([[], ['--json']].map((flags) => gatehouse(['check', folder, ...flags])));

    for (const { output } of runs) {
      expect(output).not.toMatch(/pasted0Secret/i);
      for (const file of Object.keys(files)) expect(output).toContain(file);
    }
  },
);
