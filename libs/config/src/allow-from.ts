import type { Sender } from '@gatehouse/core';
import type { ConnectionConfig } from './bot.js';

/** Whether an entry of a config file is this sender's id, or another identity that the platform vouches for. */
export function namesSender(entry: string, sender: Sender): boolean {
  return entry === sender.id || (sender.aliases?.includes(entry.toLowerCase()) ?? false);
}

export function admits({ allowFrom, channelType }: ConnectionConfig, sender: Sender): boolean {
  // A secret holder needs no list. One that is written all the same narrows whom they may speak for.
  if (channelType.descriptor.trustsSecretHolder && allowFrom.length === 0) return true;
  return allowFrom.some((entry) => entry === '*' || namesSender(entry, sender));
}
