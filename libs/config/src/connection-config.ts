import type { ChannelType } from '@gatehouse/core';
import { isWildcard } from './allow-from.js';
import type { ConnectionConfig } from './bot.js';
import { quotaOf, USUAL_QUOTA } from './quota.js';
import type { ConnectionEntry } from './schema/gateways.js';

/** Two servers of one platform give the same ids to different people. */
function realmOf(type: string, { descriptor }: ChannelType, { apiBaseUrl }: ConnectionEntry): string {
  const usual = (descriptor.settings.shape.apiBaseUrl as { parse?: (value: unknown) => unknown } | undefined)?.parse?.(
    undefined,
  );
  return typeof apiBaseUrl === 'string' && apiBaseUrl !== usual ? `${type}@${new URL(apiBaseUrl).hostname}` : type;
}

/** Fills in what an entry leaves to its defaults, for the folder's connections and those made at run time alike. */
export function connectionConfigOf({
  entry,
  ...given
}: Pick<ConnectionConfig, 'name' | 'file' | 'type' | 'channelType' | 'credentials'> & {
  entry: ConnectionEntry;
}): ConnectionConfig {
  const { descriptor } = given.channelType;
  const allowFrom = entry.allowFrom.map(String);
  const audience = entry.audience ?? (allowFrom.some(isWildcard) ? 'public' : undefined);
  const usualQuota = {
    ...USUAL_QUOTA[audience ?? 'staff'],
    messagesPerHour: descriptor.messagesPerHour,
  };
  return {
    ...given,
    realm: realmOf(given.type, given.channelType, entry),
    settings: Object.fromEntries(Object.keys(descriptor.settings.shape).map((key) => [key, entry[key]])),
    allowFrom,
    audience,
    quota:
      entry.quota === false || (!entry.quota && descriptor.trustsSecretHolder)
        ? undefined
        : quotaOf(usualQuota, entry.quota),
    liveReplies: entry.liveReplies,
    pacing: entry.pacing,
    requireMention: entry.requireMention,
    session: entry.gatewaySession ?? {},
  };
}
