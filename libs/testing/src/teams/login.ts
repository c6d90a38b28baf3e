import { generateKeyPairSync, type KeyPairKeyObjectResult, randomUUID, sign } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { type FakeCall, sendJson } from '../fake-server.js';

export const APP_ID = 'a1b2c3d4-0000-4000-8000-00000000b07a';
export const APP_PASSWORD = 'client~secret.for/the+fake-only';
export const TENANT = 'aaaaaaaa-0000-4000-8000-000000000001';

// Making a key is slow, so all fakes share them.
const pairs = new Map<string, KeyPairKeyObjectResult>();
const pairOf = (name: string) =>
  pairs.get(name) ??
  (pairs.set(name, generateKeyPairSync('rsa', { modulusLength: 2048 })).get(name) as KeyPairKeyObjectResult);

export interface TokenChanges {
  claims?: Record<string, unknown>;
  header?: Record<string, unknown>;
  /** The key that signs, if not the one that the header names. */
  signedWith?: string;
}

/** Microsoft's login services: the keys of the Bot Framework, and the tokens of a single-tenant app. */
export class Login {
  /** The published keys by their ids, with their endorsements. The first one signs. */
  keys: Record<string, string[] | undefined> = { first: ['msteams', 'webchat'] };
  keyFetches = 0;
  isDown = false;
  /** The tenant in the path of each token request. */
  readonly tokenRequests: string[] = [];
  readonly validTokens = new Set<string>();
  /** As Microsoft does for some apps: a token from the wrong tenant, which the connector then refuses. */
  grantsAnyTenant = false;

  sign(serviceUrl: string, { claims, header, signedWith }: TokenChanges = {}): string {
    const now = Math.floor(Date.now() / 1000);
    const head = { alg: 'RS256', typ: 'JWT', kid: Object.keys(this.keys)[0], ...header };
    const usual = {
      iss: 'https://api.botframework.com',
      aud: APP_ID,
      serviceurl: serviceUrl,
      nbf: now,
      exp: now + 3600,
    };
    const content = [head, { ...usual, ...claims }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
      .join('.');
    const { privateKey } = pairOf(signedWith ?? String(head.kid));
    return `${content}.${sign('sha256', Buffer.from(content), privateKey).toString('base64url')}`;
  }

  handle({ url, body }: FakeCall, response: ServerResponse): void {
    const [, , name = ''] = url.pathname.split('/');
    if (this.isDown) return sendJson(response, 503, {});
    if (name === 'openidconfiguration') return sendJson(response, 200, { jwks_uri: `${url.origin}/login/keys` });
    if (name !== 'keys') return this.grant(name, new URLSearchParams(body), response);
    this.keyFetches++;
    const keys = Object.entries(this.keys).map(([kid, endorsements]) => ({
      ...pairOf(kid).publicKey.export({ format: 'jwk' }),
      use: 'sig',
      kid,
      endorsements,
    }));
    sendJson(response, 200, { keys });
  }

  private grant(tenant: string, form: URLSearchParams, response: ServerResponse): void {
    this.tokenRequests.push(tenant);
    const refuse = (status: number, error: string, words: string) =>
      sendJson(response, status, { error, error_description: `${words} Trace ID: ${randomUUID()}` });
    if (
      form.get('grant_type') !== 'client_credentials' ||
      form.get('scope') !== 'https://api.botframework.com/.default'
    ) {
      return refuse(400, 'invalid_scope', 'AADSTS70011: The scope is not valid.');
    }
    if (form.get('client_id') !== APP_ID || (tenant !== TENANT && !this.grantsAnyTenant)) {
      return refuse(400, 'unauthorized_client', 'AADSTS700016: The application was not found in the directory.');
    }
    if (form.get('client_secret') !== APP_PASSWORD)
      return refuse(401, 'invalid_client', 'AADSTS7000215: Invalid client secret.');
    const token = randomUUID();
    if (tenant === TENANT) this.validTokens.add(token);
    sendJson(response, 200, { token_type: 'Bearer', expires_in: 3599, access_token: token });
  }
}
