import { generateKeyPairSync } from 'node:crypto';
import { connectionSchema } from '@gatehouse/config';
import { ChannelHarness, failureOf, type FakeGitHub, PlatformHarness, startFakeGitHub } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import github from './index.js';

let fake: FakeGitHub;
let harness: PlatformHarness;
beforeEach(async () => {
  fake = await startFakeGitHub({ asApp: true });
  harness = new PlatformHarness(github, fake);
});
afterEach(() => harness.stop());

const mints = () => fake.calls.filter(({ url }) => url.pathname.endsWith('/access_tokens')).length;
const send = async (text = 'Hello') => harness.channel.send(await harness.reply(text));

describe('an installation token', () => {
  it('is bought once for sends at the same time, and kept', async () => {
    await Promise.all([send(), send(), send()]);
    await send();
    expect([mints(), fake.shown(1).length]).toEqual([1, 4]);
  });

  it('is renewed once when it has expired, for all who had it', async () => {
    await send();
    fake.app!.tokens.clear();
    await Promise.all([send(), send(), send()]);
    expect([mints(), fake.shown(1).length]).toEqual([2, 4]);
  });

  it('is not renewed twice for one call', async () => {
    fake.failSends('bad-credentials');
    expect((await failureOf(send())).kind).toBe('credentials');
    expect(mints()).toBe(2);
  });

  it('that cannot be bought leaves no doubt that nothing was sent', async () => {
    fake.answerNext({ status: 502 });
    expect((await failureOf(send())).kind).toBe('retry');
    await send();
    expect(fake.shown(1)).toHaveLength(1);
  });

  it('is found by the repository for a configured chat, and after the App was installed anew', async () => {
    const stored = await harness.reply('One');
    fake.app!.installationId = 556;
    await harness.channel.send(stored);
    await harness.channel.send(harness.part(harness.channel.addressOf!('acme/widgets#1').address, 'Two'));
    expect(fake.shown(1)).toHaveLength(2);
  });

  it('that is refused for one installation stops only its messages', async () => {
    const reply = await harness.reply('Hello');
    fake.answerNext({ status: 403, body: { message: 'This installation has been suspended' } });
    expect((await failureOf(harness.channel.send(reply))).kind).toBe('rejected');
    fake.app!.installationId = undefined;
    expect(await failureOf(harness.channel.send(reply))).toMatchObject({
      kind: 'rejected',
      message: 'The App is not installed on acme/widgets.',
    });
  });
});

describe('the private key', () => {
  const probeWith = (key: string) =>
    new ChannelHarness(github, { ...fake, env: { ...fake.env, GITHUB_PRIVATE_KEY: key } }).channel.probe!();

  it.each(['\n', '\r\n', '\\n', '\\r\\n'])('is read in PKCS#1 with %j at the end of each line', async (end) => {
    expect(fake.app!.privateKey).toContain('BEGIN RSA PRIVATE KEY');
    await probeWith(fake.app!.privateKey.replaceAll('\n', end));
  });

  it("works while GitHub's clock is half a minute behind", async () => {
    fake.repository.clockSkewMs = -30_000;
    await expect(harness.channel.probe!()).resolves.toBeUndefined();
  });

  it('is blamed when it is no RSA key, or that of another App', async () => {
    const pem = { type: 'pkcs8', format: 'pem' } as const;
    const curve = generateKeyPairSync('ed25519').privateKey.export(pem);
    const other = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export(pem);
    const failures = await Promise.all(['key.pem', curve, other].map((key) => failureOf(probeWith(String(key)))));
    expect(failures).toMatchObject(
      ['not an RSA key', 'not an RSA key', 'App ID'].map((words) => ({
        kind: 'credentials',
        message: expect.stringContaining(words),
      })),
    );
  });
});

it.each([
  [{ tokenEnvVar: 'T' }, []],
  [{ appIdEnvVar: 'A', privateKeyFile: 'app.pem' }, []],
  [{}, ['tokenEnvVar']],
  [{ appIdEnvVar: 'A' }, ['privateKeyEnvVar']],
  [{ privateKeyEnvVar: 'K' }, ['appIdEnvVar']],
  [{ tokenEnvVar: 'T', appIdEnvVar: 'A', privateKeyEnvVar: 'K' }, ['tokenEnvVar']],
])('a connection with %j has faults at %j', (keys, faulty) => {
  const entry = { type: 'github', webhookSecretEnvVar: 'S', botNameEnvVar: 'N', allowFrom: ['collaborators'], ...keys };
  const { error } = connectionSchema('github', github.descriptor).safeParse(entry);
  expect(error?.issues.flatMap(({ path }) => path) ?? []).toEqual(faulty);
});
