import type { OidcConfig, Secret } from '@gatehouse/config';
import { cleanText } from '@gatehouse/core';
import type { ClientAuth, Configuration } from 'openid-client';

const DISCOVERY_LASTS_MS = 3_600_000;

/** What the browser keeps while it is at the provider. */
export interface Attempt {
  verifier: string;
  state: string;
  nonce: string;
}

export interface Claims {
  issuer: string;
  subject: string;
  name?: string;
  /** Only one that the provider has verified. */
  email?: string;
  groups: string[];
}

const textOf = (value: unknown) => (typeof value === 'string' && value ? cleanText(value) : undefined);

/** The authorization code flow, with PKCE, state and nonce. */
export class OidcClient {
  private discovered?: { configuration: Configuration; until: number };

  constructor(
    readonly config: OidcConfig,
    private readonly secret?: Secret,
  ) {}

  async begin(redirectUri: string): Promise<{ url: URL; attempt: Attempt }> {
    const { client, configuration } = await this.connect();
    const attempt = {
      verifier: client.randomPKCECodeVerifier(),
      state: client.randomState(),
      nonce: client.randomNonce(),
    };
    const url = client.buildAuthorizationUrl(configuration, {
      redirect_uri: redirectUri,
      scope: [...new Set(['openid', ...this.config.scopes])].join(' '),
      code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
      state: attempt.state,
      nonce: attempt.nonce,
    });
    return { url, attempt };
  }

  async finish(callback: URL, { verifier, state, nonce }: Attempt): Promise<Claims> {
    const { client, configuration } = await this.connect();
    const checks = { pkceCodeVerifier: verifier, expectedState: state, expectedNonce: nonce };
    const tokens = await client.authorizationCodeGrant(configuration, callback, checks);
    const idToken = tokens.claims();
    if (!idToken) throw new Error('The provider gave no ID token');
    const { groupsClaim } = this.config;
    const asksMore = configuration.serverMetadata().userinfo_endpoint && !(idToken.email && idToken[groupsClaim]);
    const more = asksMore ? await client.fetchUserInfo(configuration, tokens.access_token, idToken.sub) : undefined;
    // An address counts only with the word of the same document.
    const verified = [idToken, more].find((claims) => claims?.email && claims.email_verified === true);
    const claims = { ...more, ...idToken };
    return {
      issuer: idToken.iss,
      subject: idToken.sub,
      name: textOf(claims.name) ?? textOf(claims.preferred_username),
      email: textOf(verified?.email)?.toLowerCase(),
      groups: [claims[groupsClaim]].flat().flatMap((group) => textOf(group) ?? []),
    };
  }

  private async connect() {
    const client = await import('openid-client');
    const { issuer, clientId } = this.config;
    if (this.secret && !this.secret.read()) throw new Error(this.secret.whenUnset);
    const authenticate: ClientAuth = (server, ...rest) => {
      const secret = this.secret?.read();
      const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
      const method = takesBasic ? client.ClientSecretBasic : client.ClientSecretPost;
      return (secret ? method(secret) : client.None())(server, ...rest);
    };
    if (!this.discovered || this.discovered.until < Date.now()) {
      // The schema takes http only for loopback.
      const options = { timeout: 10, execute: issuer.startsWith('http:') ? [client.allowInsecureRequests] : [] };
      const configuration = await client.discovery(new URL(issuer), clientId, undefined, authenticate, options);
      this.discovered = { configuration, until: Date.now() + DISCOVERY_LASTS_MS };
    }
    return { client, configuration: this.discovered.configuration };
  }
}
