import type { Sender } from '@gatehouse/core';
import type { ConnectionConfig } from './bot.js';

/** Whether an entry of a config file is this sender's id, or another identity that the platform vouches for. */
export function namesSender(entry: string, sender: Sender): boolean {
  if (isWildcard(entry)) return false;
  return entry === sender.id || (sender.aliases?.includes(entry.toLowerCase()) ?? false);
}

export const isWildcard = (entry: string): boolean => entry.includes('*');

/** Each * stands for any run of characters. With no regular expression, so that it takes linear time. */
function matchesPattern(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.toLowerCase().split('*');
  const last = rest.pop() ?? '';
  let at = text.startsWith(first) ? first.length : -1;
  for (const piece of rest) {
    const found = at < 0 ? -1 : text.indexOf(piece, at);
    at = found < 0 ? -1 : found + piece.length;
  }
  return at >= 0 && text.length - last.length >= at && text.endsWith(last);
}

/** Whoever owns a domain chooses what comes before it, so a pattern for addresses must spell the domain out. */
export const fixesDomain = (pattern: string): boolean => /@(\*\.)?[^*@]+$/.test(pattern);

/** Only what the platform hands out. An alias that is no phone number may be a login, which its owner chose. */
function matchedBy(pattern: string, { id, aliases = [], email }: Sender): string[] {
  if (fixesDomain(pattern)) return email ? [id, email] : [id];
  return [...(id.includes('@') ? [] : [id]), ...aliases.filter((alias) => /^\+?\d+$/.test(alias))];
}

function letsIn(entry: string, sender: Sender, hasLabels?: boolean): boolean {
  if (!isWildcard(entry)) return namesSender(entry, sender) || (sender.vouched?.includes(entry.toLowerCase()) ?? false);
  return (hasLabels ? [sender.id] : matchedBy(entry, sender)).some((id) => matchesPattern(entry, id.toLowerCase()));
}

export function admits({ allowFrom, channelType }: ConnectionConfig, sender: Sender): boolean {
  // A secret holder needs no list. One that is written all the same narrows whom they may speak for.
  if (channelType.descriptor.trustsSecretHolder && allowFrom.length === 0) return true;
  return allowFrom.some((entry) => entry === '*' || letsIn(entry, sender, channelType.descriptor.servesPrograms));
}
