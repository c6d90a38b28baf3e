import { type ChannelType, localNameOf } from '@gatehouse/core';
import { isWildcard } from './allow-from.js';
import type { ConnectionConfig } from './bot.js';
import { quotaOf, USUAL_QUOTA } from './quota.js';
import type { ConnectionEntry } from './schema/gateways.js';

/** The server that an entry names in place of the platform's own. */
function ownServerOf({ descriptor }: ChannelType, { apiBaseUrl }: ConnectionEntry): string | undefined {
  const setting = descriptor.settings.shape.apiBaseUrl as { parse?: (value: unknown) => unknown } | undefined;
  return typeof apiBaseUrl === 'string' && apiBaseUrl !== setting?.parse?.(undefined)
    ? new URL(apiBaseUrl).hostname
    : undefined;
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
  // Two servers give the same ids to different people. And the admin who enters a connection's credentials can
  // forge its senders, which must not reach those who are linked on any other.
  const server = ownServerOf(given.channelType, entry);
  const scope = given.file ? server : `${server ?? ''}~${localNameOf(given.name)}`;
  return {
    ...given,
    realm: scope ? `${given.type}@${scope}` : given.type,
    linksByEmail: given.file !== undefined || server === undefined,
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
