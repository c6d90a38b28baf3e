import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { atEnd } from './clean-up.js';

const CLIENT = { id: 'gatehouse', secret: 'a-secret-of-the-client' };

// The package's own page loads a font from another host.
const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Provider</title>
  <form method="post"><label>Account <input name="account"></label><button>Sign in</button></form>`;

/** The package oidc-provider on loopback. Its page has a field "Account", which takes a key of `accounts`. */
export async function startOidcProvider(accounts: Record<string, object> = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  atEnd(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const provider = new Provider(issuer, {
    clients: [
      {
        client_id: CLIENT.id,
        client_secret: CLIENT.secret,
        // A native client may be sent back to any port of loopback.
        application_type: 'native',
        redirect_uris: ['http://127.0.0.1/console/api/sign-in/oidc/callback'],
      },
    ],
    claims: { email: ['email', 'email_verified'], profile: ['name', 'groups'] },
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    cookies: { keys: ['a-key-for-cookies'] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...accounts[sub], sub }) }),
  });
  const serve = provider.callback();
  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    if (!request.url?.startsWith('/interaction/')) return serve(request, response);
    if (request.method === 'GET') return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
    const accountId = new URLSearchParams(await text(request)).get('account') ?? '';
    const grant = new provider.Grant({ accountId, clientId: CLIENT.id });
    grant.addOIDCScope('openid email profile');
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  };
  server.on('request', (request, response) => void answer(request, response));

  return {
    accounts,
    /** For `auth.oidc`, with `env`. */
    config: { issuer, clientId: CLIENT.id, clientSecretEnvVar: 'OIDC_SECRET' },
    env: { OIDC_SECRET: CLIENT.secret },
  };
}
