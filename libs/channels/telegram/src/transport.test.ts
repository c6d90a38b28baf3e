import { ChannelHarness, failureOf, type FakeTelegram, startFakeTelegram } from '@gatehouse/testing';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import telegram from './index.js';

let fake: FakeTelegram;

beforeEach(async () => {
  fake = await startFakeTelegram();
});
afterEach(() => fake.close());

const probe = () => new ChannelHarness(telegram, fake).channel.probe?.();
const refusal = (error_code: number, description: string) => JSON.stringify({ ok: false, error_code, description });

function failureFor(status: number, body: string, headers = {}) {
  fake.interceptNext('getMe', (response) => response.writeHead(status, headers).end(body));
  return failureOf(probe());
}

describe('a failed call', () => {
  it.each([
    ['uncertain', 502, '<html>Bad Gateway</html>'],
    ['uncertain', 200, '<html>Welcome</html>'],
    ['credentials', 302, ''],
    ['credentials', 403, '<html>Blocked by the proxy</html>'],
    ['credentials', 404, refusal(404, 'Not Found')],
    ['credentials', 400, refusal(400, 'Logged out')],
    ['rejected', 200, refusal(403, 'Forbidden: bot was kicked from the group chat')],
  ])('is "%s" for %i %s', async (kind, status, body) => {
    expect((await failureFor(status, body)).kind).toBe(kind);
  });

  it("takes the wait from the header of a proxy's 429", async () => {
    const failure = await failureFor(429, 'Slow down', { 'retry-after': '7' });
    expect(failure).toMatchObject({ kind: 'retry', details: { retryAfterMs: 7000 } });
  });

  it('hides the token when the answer quotes it', async () => {
    const token = fake.env.TELEGRAM_BOT_TOKEN!;
    const failure = await failureFor(400, refusal(400, `No /bot${token}/ or /bot${encodeURIComponent(token)}/`));
    expect(failure.message).toContain('No /bot[token]/ or /bot[token]/');
  });
});

describe('a call', () => {
  it('uses a rotated token at once', async () => {
    const { channel } = new ChannelHarness(telegram, fake);
    await channel.probe?.();
    fake.env.TELEGRAM_BOT_TOKEN = '1:revoked';
    expect((await failureOf(channel.probe?.())).kind).toBe('credentials');
  });

  it('takes a base URL that ends in a slash', async () => {
    fake.connection.apiBaseUrl = `${String(fake.connection.apiBaseUrl)}/`;
    await probe();
    expect(fake.callsOf('getMe')).toHaveLength(1);
  });
});
