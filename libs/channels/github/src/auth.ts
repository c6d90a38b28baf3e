import { createPrivateKey, type KeyObject } from 'node:crypto';
import { type ChannelContext, ChannelFailure, NeedsOperator, SEND_TIMEOUT_MS } from '@gatehouse/core';
import { SignJWT } from 'jose';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { id, type Place } from './address.js';
import type { Settings } from './descriptor.js';
import { type Api, createCaller, ifThere, read, Unauthorized } from './transport.js';

// A token lasts an hour. It is aged by our own clock, so that GitHub's may differ.
const TOKEN_LIFE_MS = 50 * 60_000;
const MINT_WITHIN_MS = 4000;
const MAX_CACHED = 1000;

const TOKEN_FIX = 'Check that the token is valid and has not expired.';
const APP_FIX = "Check the App ID, that the private key is one of that App's, and this machine's clock.";

/** Who we are to GitHub: an account with a personal token, or an App. */
export interface Auth {
  isApp(): boolean;
  /** Calls as the account, or as the App itself, which can touch no repository. */
  self: Api;
  in(place: Place): Api;
}

export function createAuth(context: ChannelContext<Settings>): Auth {
  const call = createCaller(context);
  const isApp = () => context.optionalCredential('appId') !== undefined;
  const withToken = call(() => context.credential('token'), TOKEN_FIX);
  const asApp = call(() => signJwt(context.credential('appId'), context.credential('privateKey')), APP_FIX);

  const tokens = new LRUCache<string, string, Place>({
    max: MAX_CACHED,
    ttl: TOKEN_LIFE_MS,
    // Several calls may wait for one token, and none of them is to be cut off by another's renewal.
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: place }) => mintToken(asApp, place),
  });

  function asInstallation(place: Place): Api {
    const key = String(place.installationId ?? place.repository);
    return async (method, path, { deadline = performance.now() + SEND_TIMEOUT_MS, ...options } = {}) => {
      const callWith = (token: string) => call(() => token, APP_FIX)(method, path, { ...options, deadline });
      const token = await tokens.forceFetch(key, { context: place });
      try {
        return await callWith(token);
      } catch (error) {
        if (!(error instanceof Unauthorized)) throw error;
        if (tokens.peek(key) === token) tokens.delete(key);
        return callWith(await tokens.forceFetch(key, { context: place }));
      }
    };
  }

  return {
    isApp,
    self: async (...request) => (isApp() ? asApp : withToken)(...request),
    in:
      (place) =>
      async (...request) =>
        (isApp() ? asInstallation(place) : withToken)(...request),
  };
}

async function mintToken(asApp: Api, { repository, installationId }: Place): Promise<string> {
  const limits = { deadline: performance.now() + MINT_WITHIN_MS };
  const mint = (installation: number) => asApp('POST', `/app/installations/${installation}/access_tokens`, limits);
  try {
    // An App that was installed anew has another id than the one in a stored address.
    let response = installationId ? await ifThere(mint(installationId)) : undefined;
    if (!response) {
      const found = await ifThere(asApp('GET', `/repos/${repository}/installation`, limits));
      if (!found) throw new ChannelFailure('rejected', `The App is not installed on ${repository}.`);
      response = await mint(read(z.object({ id }), found).id);
    }
    return read(z.object({ token: z.string() }), response).token;
  } catch (error) {
    // The call that needed the token was never made.
    throw error instanceof ChannelFailure && error.kind === 'uncertain'
      ? new ChannelFailure('retry', error.message)
      : error;
  }
}

function signJwt(appId: string, pem: string): Promise<string> {
  // GitHub refuses one that starts in its future, or that ends more than ten minutes ahead.
  const now = Math.floor(Date.now() / 1000);
  return new SignJWT({ iss: appId, iat: now - 60, exp: now + 480 })
    .setProtectedHeader({ alg: 'RS256', typ: 'JWT' })
    .sign(privateKeyOf(pem));
}

/** GitHub issues keys in PKCS#1, which `jose` does not read. A variable often holds one with `\n` for each line end. */
function privateKeyOf(pem: string): KeyObject {
  try {
    const key = createPrivateKey(pem.replace(/(\\r)?\\n/g, '\n'));
    if (key.asymmetricKeyType === 'rsa') return key;
  } catch {
    // OpenSSL's words would not help.
  }
  throw new NeedsOperator(
    'The private key is not an RSA key in PEM form',
    "Give the whole .pem file from the App's settings, with its BEGIN and END lines, or name it with privateKeyFile.",
  );
}
