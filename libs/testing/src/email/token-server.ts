import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { type FakeCall, sendJson } from '../fake-server.js';

/** An OAuth provider. Each refresh token works once, and is answered with the next. */
export class TokenServer {
  readonly clientId = 'mail-client';
  readonly clientSecret = `secret-${randomUUID()}`;
  refreshToken = `refresh-${randomUUID()}`;
  /** The `grant_type` of each token that was given. */
  readonly grants: string[] = [];
  readonly accessTokens = new Set<string>();
  lifetimeSeconds = 3600;

  constructor(private readonly user: string) {}

  handle({ url, body }: FakeCall, response: ServerResponse): void {
    if (url.pathname === '/token') return this.#grant(new URLSearchParams(body), response);
    const isKnown = this.accessTokens.has(url.searchParams.get('token') ?? '');
    sendJson(response, isKnown ? 200 : 401, isKnown ? { email: this.user } : { error: 'invalid_token' });
  }

  #grant(form: URLSearchParams, response: ServerResponse): void {
    if (form.get('client_id') !== this.clientId || form.get('client_secret') !== this.clientSecret) {
      return sendJson(response, 401, { error: 'invalid_client' });
    }
    const grant = form.get('grant_type') ?? '';
    const refreshes = grant !== 'client_credentials';
    if (refreshes && (grant !== 'refresh_token' || form.get('refresh_token') !== this.refreshToken)) {
      return sendJson(response, 400, { error: 'invalid_grant', error_description: 'The token has been revoked.' });
    }
    const token = `access-${randomUUID()}`;
    this.accessTokens.add(token);
    this.grants.push(grant);
    if (refreshes) this.refreshToken = `refresh-${randomUUID()}`;
    sendJson(response, 200, {
      access_token: token,
      token_type: 'Bearer',
      expires_in: this.lifetimeSeconds,
      refresh_token: refreshes ? this.refreshToken : undefined,
    });
  }
}
