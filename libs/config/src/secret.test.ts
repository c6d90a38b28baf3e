import { rmSync, writeFileSync } from 'node:fs';
import { redact } from '@gatehouse/telemetry';
import { afterEach, beforeEach, expect, it, jest } from '@jest/globals';
import { botFolder, writeFiles } from '../../../test/support/bot-folder.js';
import { loadEnvFile, secretOf } from './secret.js';

beforeEach(() => void jest.replaceProperty(process, 'env', {}));
afterEach(() => void jest.restoreAllMocks());

it('adds .env to the environment, which wins', () => {
  process.env.FIRST = 'real';

  loadEnvFile(botFolder({ '.env': 'FIRST=file\nSECOND=file\n' }), []);

  expect(process.env).toEqual({ FIRST: 'real', SECOND: 'file' });
});

it.each(['\n', '\r\n', '\r'])('reads a .env as people write it, with %j between lines', (end) => {
  const lines = ['\uFEFFA=1', '# note', 'export B = "two # 2" # why', 'EMPTY= ', "C='$3'  ", 'D=4'];

  loadEnvFile(botFolder({ '.env': lines.join(end) }), []);

  expect(process.env).toEqual({ A: '1', B: 'two # 2', EMPTY: '', C: '$3', D: '4' });
});

it('refuses a .env in UTF-16, which would read as empty', () => {
  const folder = botFolder();
  writeFileSync(`${folder}/.env`, '\uFEFFA=1', 'utf16le');

  const faults: any[] = [];
  loadEnvFile(folder, faults);

  expect(faults).toMatchObject([{ file: '.env', fix: expect.stringContaining('Save it as UTF-8') }]);
});

it('reads a variable once, and keeps its value out of logs', () => {
  process.env.TOKEN = 'value-at-start';
  const secret = secretOf('.', { tokenEnvVar: 'TOKEN' }, 'token');
  process.env.TOKEN = 'changed';

  expect(secret.read()).toBe('value-at-start');
  expect(redact('sent value-at-start')).toBe('sent [secret]');
});

it('names a variable that is empty', () => {
  process.env.TOKEN = ' ';
  const secret = secretOf('.', { tokenEnvVar: 'TOKEN' }, 'token');

  expect(secret.read()).toBeUndefined();
  expect(secret.whenUnset).toContain('TOKEN is not set');
});

it('reads a file again when it changes, and keeps the last value while it is being replaced', () => {
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => (now += 2000));
  const folder = botFolder();
  const secret = secretOf(folder, { tokenFile: 'keys/token' }, 'token');
  expect(secret.read()).toBeUndefined();

  writeFiles(folder, { 'keys/token': '\uFEFFfirst-value\r\n' });
  expect(secret.read()).toBe('first-value');
  rmSync(`${folder}/keys/token`);
  expect(secret.read()).toBe('first-value');
  writeFiles(folder, { 'keys/token': 'second-value' });
  expect(secret.read()).toBe('second-value');
  expect(redact('first-value second-value')).toBe('[secret] [secret]');
});

it('removes from logs what the environment holds under a secret name or in a URL, and nothing else', () => {
  process.env.CRM_TOKEN = 'hidden-from-the-shell';
  const lines = [
    'SHOP_KEY=hidden-shop',
    'DB=postgres://shown-user:hidden%2Fpassword@db/shop',
    'BROKERS=nats://hidden-first@a:4222,tls://hidden-second@b:4222',
    'REPORTS=postgres://shown-reader@db/shop',
    'KEYBOARD=shown-layout',
  ];

  loadEnvFile(botFolder({ '.env': lines.join('\n') }), []);

  const clean = redact(`${JSON.stringify(process.env)} hidden/password`);
  expect(clean).not.toContain('hidden');
  expect(clean.match(/shown-\w+/g)?.sort()).toEqual(['shown-layout', 'shown-reader', 'shown-user']);
});

it("gives a file's new value at once when asked for recent ones, and its previous one for ten minutes", () => {
  const now = jest.spyOn(performance, 'now').mockReturnValue(0);
  const folder = botFolder({ hook: 'first' });
  const secret = secretOf(folder, { hookFile: 'hook' }, 'hook');
  secret?.read();

  writeFiles(folder, { hook: 'second' });

  expect(secret?.recent?.()).toEqual(['second', 'first']);
  now.mockReturnValue(599_000);
  expect(secret?.recent?.()).toEqual(['second', 'first']);
  now.mockReturnValue(601_000);
  expect(secret?.recent?.()).toEqual(['second']);
});
