import type { InboundMessage } from '@gatehouse/core';
import type { APIGuildMember, APIOverwrite, APIRole } from 'discord-api-types/v10';
import { LRUCache } from 'lru-cache';
import { type Message, mentionsBot, parseMessage } from './parse.js';
import { isAllowed, type Membership } from './permissions.js';
import { PERMISSION } from './protocol.js';
import { type Api, unlessRejected } from './transport.js';

const THREAD_TYPES = [10, 11, 12];
const TYPES_WITH_THREADS = [0, 5];
const THREAD_PERMISSIONS = PERMISSION.createPublicThreads | PERMISSION.sendMessagesInThreads;

interface ChannelFacts {
  type?: number;
  guild_id?: string;
  permission_overwrites?: APIOverwrite[];
}

/**
 * What the bot must know of channels and roles to read a message. It asks when it needs to, since a session that is
 * resumed on another replica is not told about its servers again.
 */
export class Directory {
  private readonly known = new LRUCache<string, object>({ maxSize: 1000, sizeCalculation: () => 1, ttl: 300_000 });

  constructor(private readonly api: Api) {}

  async read(botId: string, message: Message): Promise<InboundMessage> {
    const { guild_id: guildId } = message;
    if (!guildId) return parseMessage({ id: botId }, message, { isThread: false, canOpenThread: false });

    const { type = -1, permission_overwrites: overwrites = [] } = await this.channel(message.channel_id);
    const mayMention = message.mention_roles.length > 0 || mentionsBot({ id: botId }, message);
    const member = mayMention ? await this.member(guildId, botId) : undefined;
    return parseMessage({ id: botId, roleId: member?.ownRoleId }, message, {
      isThread: THREAD_TYPES.includes(type),
      canOpenThread: !!member && TYPES_WITH_THREADS.includes(type) && isAllowed(THREAD_PERMISSIONS, member, overwrites),
    });
  }

  /** Empty for a channel that is gone or hidden. */
  channel(id: string): Promise<ChannelFacts> {
    return this.remember(id, async () => {
      const channel = await this.api<ChannelFacts>('GET', `/channels/${id}`).catch(unlessRejected);
      return {
        type: channel?.type,
        guild_id: channel?.guild_id,
        permission_overwrites: channel?.permission_overwrites,
      };
    });
  }

  forget(): void {
    this.known.clear();
  }

  private member(guildId: string, userId: string): Promise<Membership & { ownRoleId?: string }> {
    return this.remember(`member:${guildId}`, async () => {
      const [all = [], member] = await Promise.all([
        this.api<APIRole[]>('GET', `/guilds/${guildId}/roles`).catch(unlessRejected),
        this.api<APIGuildMember>('GET', `/guilds/${guildId}/members/${userId}`).catch(unlessRejected),
      ]);
      const roles = all.filter(({ id }) => id === guildId || member?.roles.includes(id));
      return { guildId, userId, roles, ownRoleId: roles.find(({ tags }) => tags?.bot_id === userId)?.id };
    });
  }

  private async remember<Value extends object>(key: string, load: () => Promise<Value>): Promise<Value> {
    const known = this.known.get(key) as Value | undefined;
    if (known) return known;
    const value = await load();
    this.known.set(key, value);
    return value;
  }
}
