import type { ChannelType } from '@gatehouse/core';

/** The one place outside a channel's folder that knows its name. Its code loads only when a bot uses it. */
const registry: Record<string, () => Promise<{ default: ChannelType }>> = {
  cli: () => import('@gatehouse/channel-cli'),
  discord: () => import('@gatehouse/channel-discord'),
  email: () => import('@gatehouse/channel-email'),
  github: () => import('@gatehouse/channel-github'),
  http: () => import('@gatehouse/channel-http'),
  mock: () => import('@gatehouse/channel-mock'),
  signal: () => import('@gatehouse/channel-signal'),
  slack: () => import('@gatehouse/channel-slack'),
  teams: () => import('@gatehouse/channel-teams'),
  telegram: () => import('@gatehouse/channel-telegram'),
  twilio: () => import('@gatehouse/channel-twilio'),
  'whatsapp-cloud': () => import('@gatehouse/channel-whatsapp-cloud'),
};

export const CHANNEL_TYPES = Object.keys(registry);

export async function loadChannelType(type: string): Promise<ChannelType | undefined> {
  return Object.hasOwn(registry, type) ? (await registry[type]?.())?.default : undefined;
}
