import { type FakeTeams, failureOf, PlatformHarness, type SaidOnTeams, startFakeTeams } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it, jest } from '@jest/globals';
import { ChannelValidation, SimpleCredentialProvider } from 'botframework-connector';
import { frameworkOf } from './descriptor.js';
import teams from './index.js';

const MINUTE_MS = 60_000;

let fake: FakeTeams;
let harness: PlatformHarness;

beforeEach(async () => {
  fake = await startFakeTeams();
  harness = new PlatformHarness(teams, fake);
});
afterEach(async () => {
  jest.restoreAllMocks();
  await harness.stop();
});

const requestOf = (said: Partial<SaidOnTeams> = {}) => fake.say({ thread: 1, text: 'hello', ...said }).request;
const verify = async (request = requestOf()) => harness.channel.webhook?.verify(request);
const inMinutes = (minutes: number) => Math.floor(Date.now() / 1000) + minutes * 60;
const letPass = (ms: number) => {
  const then = Date.now() + ms;
  jest.spyOn(Date, 'now').mockReturnValue(then);
};

describe('a token', () => {
  const CASES: [string, boolean, () => Partial<SaidOnTeams>][] = [
    ['as Microsoft makes it', true, () => ({})],
    ['four minutes past its end', true, () => ({ token: { claims: { exp: inMinutes(-4) } } })],
    ['by a key with no endorsements', true, () => ({ token: { header: { kid: 'plain' } } })],
    ['six minutes past its end', false, () => ({ token: { claims: { exp: inMinutes(-6) } } })],
    ['not valid yet', false, () => ({ token: { claims: { nbf: inMinutes(10) } } })],
    ['for another bot', false, () => ({ token: { claims: { aud: 'another-app' } } })],
    ['of another issuer', false, () => ({ token: { claims: { iss: 'https://issuer.example' } } })],
    ['signed by another key than it names', false, () => ({ token: { signedWith: 'plain' } })],
    ['by a key that is not published', false, () => ({ token: { header: { kid: 'unknown' }, signedWith: 'first' } })],
    ['by a key that is not endorsed for Teams', false, () => ({ token: { header: { kid: 'skype' } } })],
    ['with the algorithm none', false, () => ({ token: { header: { alg: 'none' } } })],
    ['with the algorithm HS256', false, () => ({ token: { header: { alg: 'HS256' } } })],
    ['with no service URL', false, () => ({ token: { claims: { serviceurl: undefined } } })],
    ['for another service URL', false, () => ({ fields: { serviceUrl: `${fake.serviceUrl}other/` } })],
  ];

  it.each(CASES)("%s is taken: %s, as by Microsoft's SDK", async (_, expected, changes) => {
    jest.spyOn(console, 'error').mockImplementation(() => undefined);
    Object.assign(fake.login.keys, { plain: undefined, skype: ['skype'] });
    // The SDK then asks the fake for keys, and nobody else.
    ChannelValidation.OpenIdMetadataEndpoint = fake.connection.openIdUrl as string;
    const request = requestOf(changes());
    const { serviceUrl, channelId } = JSON.parse(request.body.toString());
    const theirs = await ChannelValidation.authenticateChannelTokenWithServiceUrl(
      request.headers.authorization as string,
      new SimpleCredentialProvider(fake.env.TEAMS_APP_ID!, ''),
      serviceUrl,
      channelId,
    ).then(Boolean, () => false);
    expect({ ours: await verify(request), theirs }).toEqual({ ours: expected, theirs: expected });
  });

  it.each([undefined, 'é', 'Bearer ', 'Bearer a.b.c', 'Basic abc'])(
    'of %j is refused with no fetch',
    async (authorization) => {
      expect([await verify({ ...requestOf(), headers: { authorization } }), fake.login.keyFetches]).toEqual([false, 0]);
    },
  );

  it('that never ends is refused', async () => {
    expect(await verify(requestOf({ token: { claims: { exp: undefined } } }))).toBe(false);
  });

  it('has the issuer of the cloud that openIdUrl is in', () => {
    const openIdUrl = 'https://login.botframework.azure.us/v1/.well-known/openidconfiguration';
    expect(frameworkOf({ openIdUrl, tokenUrl: '' })).toBe('https://api.botframework.us');
  });
});

describe("Microsoft's keys", () => {
  it('are fetched once for many requests', async () => {
    expect(await Promise.all([verify(), verify(), verify()])).toEqual([true, true, true]);
    await verify();
    expect(fake.login.keyFetches).toBe(1);
  });

  it('are fetched again for an unknown key, but not for every one', async () => {
    await verify();
    fake.login.keys = { plain: ['msteams'] };
    expect([await verify(), await verify(), fake.login.keyFetches]).toEqual([false, false, 1]);
    letPass(6 * MINUTE_MS);
    expect([await verify(requestOf({ token: { claims: { nbf: 0 } } })), fake.login.keyFetches]).toEqual([true, 2]);
  });

  it('are fetched again after a day, so that a withdrawn one stops working', async () => {
    const request = requestOf({ token: { claims: { exp: inMinutes(3000) } } });
    await verify(request);
    fake.login.keys = { plain: ['msteams'] };
    letPass(23 * 60 * MINUTE_MS);
    expect(await verify(request)).toBe(true);
    letPass(61 * MINUTE_MS);
    expect(await verify(request)).toBe(false);
  });

  it('stay in use while new ones cannot be had', async () => {
    const request = requestOf({ token: { claims: { exp: inMinutes(3000) } } });
    await verify(request);
    fake.login.isDown = true;
    letPass(25 * 60 * MINUTE_MS);
    expect(await verify(request)).toBe(true);
  });

  it('that were never had make a failure and no refusal, until they can be had', async () => {
    fake.login.isDown = true;
    expect((await failureOf(verify())).kind).toBe('retry');
    fake.login.isDown = false;
    letPass(6000);
    expect(await verify()).toBe(true);
  });
});
