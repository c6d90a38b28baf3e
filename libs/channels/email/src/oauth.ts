import { hash } from 'node:crypto';
import { ChannelFailure, isObject, messageOf, NeedsOperator, parseJson, retryAfterMs } from '@gatehouse/core';
import type { Context } from './descriptor.js';
import { serverWords } from './words.js';

const RENEW_EARLY_MS = 60_000;
const ROTATED = 'refresh-token';

/** Access tokens by the refresh token, or by the client's own credentials where there is none. */
export class AccessTokens {
  #held?: { token: string; renewAt: number };
  #renewing?: Promise<string>;

  constructor(private readonly context: Context) {}

  async get(refused?: string): Promise<string> {
    const held = this.#held;
    if (held && held.token !== refused && Date.now() < held.renewAt) return held.token;
    return (this.#renewing ??= this.#renew().finally(() => (this.#renewing = undefined)));
  }

  async #renew(): Promise<string> {
    const configured = this.context.optionalCredential('oauthRefreshToken');
    const refreshToken = configured && ((await this.#rotated(configured)) ?? configured);
    const { access_token: token, expires_in: seconds, refresh_token: next } = await this.#ask(refreshToken);
    if (typeof token !== 'string') {
      throw new NeedsOperator('The token endpoint gave no access token', 'Check oauth.tokenUrl.');
    }
    this.#held = { token, renewAt: Date.now() + (Number(seconds) || 3600) * 1000 - RENEW_EARLY_MS };
    if (configured && typeof next === 'string' && next !== refreshToken) await this.#keep(configured, next);
    return token;
  }

  async #ask(refreshToken: string | undefined): Promise<Record<string, unknown>> {
    const { context } = this;
    const { tokenUrl: url = '', scope } = context.settings.oauth ?? {};
    const clientSecret = context.optionalCredential('oauthClientSecret');
    const body = new URLSearchParams({
      client_id: context.credential('oauthClientId'),
      ...(refreshToken
        ? { grant_type: 'refresh_token', refresh_token: refreshToken }
        : { grant_type: 'client_credentials' }),
      ...(clientSecret && { client_secret: clientSecret }),
      ...(scope && { scope }),
    }).toString();
    const response = await context
      .http({ method: 'POST', url, headers: { 'content-type': 'application/x-www-form-urlencoded' }, body })
      .catch((error: unknown) => {
        // Whatever became of this call, no mail has left.
        throw new ChannelFailure('retry', `Could not get an OAuth token: ${messageOf(error)}`);
      });

    const { status, headers } = response;
    const parsed = parseJson(response.text);
    const answer = isObject(parsed) ? parsed : {};
    if (status === 200) return answer;
    const words = serverWords([answer.error, answer.error_description].join(' '), clientSecret, refreshToken);
    const cause = `The token endpoint answered ${status} (${words})`;
    if (status === 429 || status >= 500)
      throw new ChannelFailure('retry', cause, { retryAfterMs: retryAfterMs(headers) });
    throw new NeedsOperator(cause, 'Check the OAuth client and the refresh token.');
  }

  /**
   * Some providers replace the refresh token at each use. The newest is sealed with the configured one, so that the
   * database alone gives no access, and a newly configured token takes over.
   */
  async #keep(configured: string, token: string): Promise<void> {
    const { CompactEncrypt } = await import('jose');
    const sealed = await new CompactEncrypt(Buffer.from(token))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(keyOf(configured));
    await this.context.state
      .set(ROTATED, sealed)
      .catch((error: unknown) =>
        this.context.log.warn({ cause: messageOf(error) }, 'Could not keep the new refresh token'),
      );
  }

  async #rotated(configured: string): Promise<string | undefined> {
    const sealed = await this.context.state.get<string>(ROTATED);
    if (!sealed) return undefined;
    const { compactDecrypt } = await import('jose');
    const opened = await compactDecrypt(sealed, keyOf(configured)).catch(() => undefined);
    return opened && Buffer.from(opened.plaintext).toString();
  }
}

const keyOf = (configured: string) => hash('sha256', configured, 'buffer');
