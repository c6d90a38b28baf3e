import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  ChannelHarness,
  composeMail,
  failureOf,
  type FakeEmail,
  loopbackCertificate,
  MailHarness,
  memoryState,
  startFakeEmail,
} from '@gatehouse/testing';
import { afterEach, describe, expect, it } from '@jest/globals';
import email from './index.js';

let fake: FakeEmail;
afterEach(() => fake?.close());

const connect = (options?: ConstructorParameters<typeof MailHarness>[2]) => new MailHarness(email, fake, options);
const faultsOf = async (bot: MailHarness) =>
  (await bot.channel.diagnose()).findings.filter(({ level }) => level !== 'ok');

describe('OAuth', () => {
  it('signs in to both servers with one token', async () => {
    fake = await startFakeEmail({ oauth: true });
    const bot = connect();
    expect((await bot.write((await bot.hear({ text: 'hello' })).replyTo, 'hi')).text).toContain('hi');
    expect(fake.tokens.grants).toEqual(['refresh_token']);
    await bot.stop();
  });

  it('renews a token before it expires, and one that either server refuses', async () => {
    fake = await startFakeEmail({ oauth: true });
    const bot = connect();
    fake.tokens.lifetimeSeconds = 30;
    await bot.channel.probe();
    fake.tokens.lifetimeSeconds = 3600;
    await bot.channel.probe();
    expect(fake.tokens.grants).toHaveLength(2);

    fake.tokens.accessTokens.clear();
    await bot.channel.probe();
    fake.tokens.accessTokens.clear();
    await bot.hear({ text: 'hello' });
    expect(fake.tokens.grants).toHaveLength(4);
    await bot.stop();
  });

  it('keeps a replaced refresh token sealed for other replicas, until a new one is configured', async () => {
    fake = await startFakeEmail({ oauth: true });
    const state = memoryState();
    await connect({ state }).channel.probe();
    expect(JSON.stringify(await state.list('', 10))).not.toContain(fake.tokens.refreshToken);
    await connect({ state }).channel.probe();

    fake.tokens.refreshToken = 'given-anew';
    await connect({ state, env: { EMAIL_OAUTH_REFRESH_TOKEN: 'given-anew' } }).channel.probe();
    expect(fake.tokens.grants).toHaveLength(3);
  });

  it("uses the client's own credentials where there is no refresh token", async () => {
    fake = await startFakeEmail({ oauth: true });
    await connect({ settings: { oauthRefreshTokenEnvVar: undefined } }).channel.probe();
    expect(fake.tokens.grants).toEqual(['client_credentials']);
  });

  it("stops with the provider's words when the refresh token is revoked", async () => {
    fake = await startFakeEmail({ oauth: true });
    fake.tokens.refreshToken = 'another';
    expect(await failureOf(connect().listen().ended)).toMatchObject({
      kind: 'credentials',
      message: expect.stringContaining('invalid_grant The token has been revoked.'),
    });
  });

  it('renews only once for a mailbox that the token does not open', async () => {
    fake = await startFakeEmail({ oauth: true });
    const bot = connect({ env: { EMAIL_IMAP_USERNAME: 'other@example.com' } });
    expect((await failureOf(bot.channel.probe())).kind).toBe('credentials');
    expect(fake.tokens.grants).toHaveLength(2);
  });
});

describe('TLS', () => {
  it('may be off for this machine only, and no other host is dialled', async () => {
    fake = await startFakeEmail();
    const bot = new ChannelHarness(
      email,
      { ...fake, env: { ...fake.env, EMAIL_IMAP_HOST: 'mail.invalid' } },
      {
        dial: () => {
          throw new Error('A host was dialled');
        },
      },
    );
    for (const failure of [await failureOf(bot.listen().ended), await failureOf(bot.channel.probe())]) {
      expect(failure).toMatchObject({ kind: 'credentials', fix: 'Remove "tls": false.' });
    }
  });

  it('is demanded of servers that offer none', async () => {
    fake = await startFakeEmail();
    expect(await faultsOf(connect({ settings: { tls: true } }))).toMatchObject([
      { fix: expect.stringContaining('imapPort') },
      { fix: expect.stringContaining('smtpPort') },
    ]);
    expect(fake.imap.commands.join()).not.toContain('AUTHENTICATE');
  });

  it('refuses a certificate that nobody vouches for', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'certificate-'));
    fake = await startFakeEmail({ certificate: loopbackCertificate(folder) });
    rmSync(folder, { recursive: true });
    const fault = { text: expect.stringMatching(/self.signed/), fix: expect.stringContaining('NODE_EXTRA_CA_CERTS') };
    expect(await faultsOf(connect())).toMatchObject([fault, fault]);
  });
});

describe('a diagnosis', () => {
  it('finds nothing wrong with a working mailbox, and marks no mail', async () => {
    fake = await startFakeEmail();
    const name = fake.inbox.add(composeMail({ text: 'hello' }));
    expect(await faultsOf(connect())).toEqual([]);
    expect(fake.inbox.isSeen(name)).toBe(false);
  });

  it.each([undefined, 'mx.example.net'])('names the authServId that fits, when it is %s', async (authServId) => {
    fake = await startFakeEmail();
    const bot = connect({ settings: { authServId } });
    expect(await faultsOf(bot)).toMatchObject([{ fix: expect.stringContaining('Send the bot a mail') }]);
    fake.inbox.add(composeMail({ text: 'hello' }));
    expect(await faultsOf(bot)).toMatchObject([
      { level: 'error', fix: expect.stringContaining('"authServId": "mx.example.com"') },
    ]);
  });

  it.each([
    [{ SMTP_PASSWORD: 'wrong' }, /SMTP server refused the login \(535/],
    [{ EMAIL_FROM_ADDRESS: 'bot' }, /fromAddress/],
    [{ SMTP_HOST: '127.0.0.1:587' }, /SMTP host is not a bare name/],
  ])('tells what is wrong with %j', async (env, text) => {
    fake = await startFakeEmail();
    fake.inbox.add(composeMail({ text: 'hello' }));
    const settings = { smtpPasswordEnvVar: 'SMTP_PASSWORD', smtpHostEnvVar: 'SMTP_HOST' };
    expect(await faultsOf(connect({ settings, env }))).toEqual([
      { level: 'error', text: expect.stringMatching(text), fix: expect.any(String) },
    ]);
  });
});

describe('the keys', () => {
  const { check, settings } = email.descriptor;
  const lacking = (given: object, ...named: string[]) =>
    check({ ...given }, (id) => named.includes(id)).map(({ key }) => key);

  it('must hold a password, or all that OAuth needs', () => {
    expect(lacking({})).toEqual(['imapPasswordEnvVar']);
    expect(lacking({ oauth: {} })).toEqual(['oauthClientIdEnvVar', 'oauthRefreshTokenEnvVar']);
    expect(lacking({ oauth: {} }, 'oauthClientId', 'oauthClientSecret')).toEqual([]);
  });

  it.each(['http://login.invalid/token', 'no url'])('may not have the token endpoint %j', (tokenUrl) => {
    expect(settings.safeParse({ oauth: { tokenUrl } }).success).toBe(false);
  });
});
