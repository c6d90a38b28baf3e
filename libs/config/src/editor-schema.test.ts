import { CHANNEL_TYPES, loadChannelType } from '@gatehouse/channels';
import { expect, it } from '@jest/globals';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { botFolder } from '../../../test/support/bot-folder.js';
import { editorSchemas, loadBot } from './index.js';

const schemas = await editorSchemas();
const ajv = addFormats(new Ajv({ keywords: ['allowComments', 'allowTrailingCommas'], allowUnionTypes: true }));
const agent = { name: 'a', model: { provider: 'ollama', name: 'small' } };
const telegram = { type: 'telegram', botTokenFile: 'token' };

async function verdicts(kind: 'agent' | 'gateway', json: object) {
  const file = kind === 'agent' ? 'agent.json' : 'gateways/a.json';
  const loading = loadBot(botFolder({ 'agent.json': agent, [file]: json }));
  return { editor: ajv.validate(schemas[kind], json), check: await loading.then(Boolean, () => false) };
}

it.each<['agent' | 'gateway', object, boolean]>([
  ['agent', agent, true],
  ['agent', { ...agent, $schema: 'x', limits: { turnSeconds: 0.5 }, notices: { busy: 'Wait' } }, true],
  ['agent', { ...agent, groups: { staff: [] }, approvals: { '*': { expiresIn: '8h' } } }, true],
  ['agent', { ...agent, model: { ...agent.model, baseUrl: 'http://127.0.0.1:8000/v1/' } }, true],
  ['agent', { ...agent, nmae: 'a' }, false],
  ['agent', { ...agent, gatewaySession: { policy: 'wait' } }, false],
  ['gateway', { $schema: 'x', exposes: 'agent', path: '/a', apiKeyEnvVar: 'KEY' }, true],
  ['gateway', { ...telegram, allowFrom: [1, '2', '*'], quota: false, gatewaySession: { policy: 'steer' } }, true],
  ['gateway', { ...telegram, quota: { messagesPerMinute: 5 }, pollIntervalSeconds: 0.1 }, true],
  ['gateway', { ...telegram, pacing: 'no' }, false],
  ['gateway', { exposes: 'agent' }, false],
  ['gateway', { type: 'fax' }, false],
])('agrees with check on the %s %j', async (kind, json, isSound) => {
  expect(await verdicts(kind, json)).toEqual({ editor: isSound, check: isSound });
});

it.each(CHANNEL_TYPES)('offers every key of %s', async (type) => {
  const { credentials, settings } = (await loadChannelType(type)).descriptor;
  const branch = (schemas.gateway as any).anyOf.find(({ properties }) => properties.type?.const === type);

  expect(Object.keys(branch.properties)).toEqual(
    expect.arrayContaining([...credentials.map(({ id }) => `${id}EnvVar`), ...Object.keys(settings.shape)]),
  );
});
