import { type ChannelContext, ChannelFailure, isObject, parseJson, type WebhookRequest } from '@gatehouse/core';
import { errors, type JWTPayload, jwtVerify } from 'jose';
import { frameworkOf, type Settings } from './descriptor.js';
import type { SigningKeys } from './signing-keys.js';

const CLOCK_SKEW_SECONDS = 5 * 60;

/** The token does not cover the body. It ties down the one field that matters most: where our own token will go. */
export async function verify(
  context: ChannelContext<Settings>,
  keys: SigningKeys,
  { headers, body }: WebhookRequest,
): Promise<boolean> {
  const token = /^Bearer (\S+)$/i.exec(String(headers.authorization))?.[1];
  const signed = token && (await readToken(context, keys, token));
  if (!signed) return false;
  const activity = parseJson(body.toString());
  if (!isObject(activity) || typeof activity.serviceUrl !== 'string') return false;
  const isEndorsed = signed.endorsements.length === 0 || signed.endorsements.some((id) => id === activity.channelId);
  return isEndorsed && signed.claims.serviceurl === activity.serviceUrl;
}

async function readToken(
  context: ChannelContext<Settings>,
  keys: SigningKeys,
  token: string,
): Promise<{ claims: JWTPayload; endorsements: string[] } | undefined> {
  let endorsements: string[] = [];
  async function keyFor({ kid }: { kid?: string }) {
    const found = typeof kid === 'string' ? await keys.get(kid) : undefined;
    if (!found) throw new errors.JWKSNoMatchingKey();
    ({ endorsements } = found);
    return found.key;
  }

  try {
    const { payload } = await jwtVerify(token, keyFor, {
      algorithms: ['RS256'],
      issuer: frameworkOf(context.settings),
      audience: context.credential('appId').toLowerCase(),
      clockTolerance: CLOCK_SKEW_SECONDS,
      requiredClaims: ['exp'],
    });
    return { claims: payload, endorsements };
  } catch (error) {
    if (error instanceof ChannelFailure) throw error;
    // Claims are checked after the signature, so this comes from Microsoft, and the fault is likely ours.
    if (error instanceof errors.JWTClaimValidationFailed || error instanceof errors.JWTExpired) {
      context.log.warn(
        { claim: error.claim },
        "Refused a token of Microsoft's. Check the app id, and this machine's clock",
      );
    }
    return undefined;
  }
}
