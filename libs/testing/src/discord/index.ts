import type { Delivery, FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { Gateway } from './gateway.js';
import { BOT, BOT_ROLE_ID, Guild, GUILD_ID, OPEN_THREADS, person, shownOf, TOKEN } from './guild.js';
import { Interactions } from './interactions.js';
import { RestApi } from './rest-api.js';

export type FakeDiscord = Awaited<ReturnType<typeof startFakeDiscord>>;

/** `channelId` names a thread that the bot has opened, in place of the conversation's own channel. */
type SaidIn = Said & { channelId?: string };

export async function startFakeDiscord() {
  const guild = new Guild();
  const gateway = new Gateway(guild);
  const interactions = new Interactions(guild);
  const rest = new RestApi(guild, gateway, interactions);
  await gateway.start();
  const server = await startFakeServer((call, response) => rest.handle(call, response));
  guild.url = server.url;
  const roomOf = (said: SaidIn) => (said.channelId ? guild.room(said.channelId) : guild.roomOf(said));

  /** Like `say`, with fields of Discord's message added or replaced. */
  function sayWith(said: SaidIn, fields: object = {}): Delivery {
    const room = roomOf(said);
    const mentions = room.guild_id && said.mention !== false ? [BOT] : [];
    const content = [...mentions.map(({ id }) => `<@${id}>`), said.text].join(' ');
    const written = { author: person(said.from), content, mentions, ...fields };
    const message = guild.write(room, written, said.file && [said.file]);
    return gateway.dispatch('MESSAGE_CREATE', { ...guild.read(message), guild_id: room.guild_id });
  }

  const platform = {
    connection: { type: 'discord', botTokenEnvVar: 'DISCORD_BOT_TOKEN', apiBaseUrl: `${server.url}/api/v10` },
    env: { DISCORD_BOT_TOKEN: TOKEN },
    senderId: (from) => person(from).id,
    say: (said: SaidIn) => sayWith(said),
    press({ from, message, value }) {
      const [channelId = '', messageId = ''] = message.id.split(':');
      const fields = {
        type: 3,
        message: guild.message(channelId, messageId),
        data: { component_type: 2, custom_id: value },
      };
      return gateway.dispatch('INTERACTION_CREATE', interactions.create(guild.room(channelId), from, fields));
    },
    shown: (thread) => guild.botMessages(thread).map(shownOf),
    shownFiles: (thread) =>
      guild
        .botMessages(thread)
        .flatMap(({ attachments }) => attachments.flatMap(({ id }) => guild.files.get(id) ?? [])),
    failSends: (...faults) => void rest.faults.push(...faults),
    async close() {
      await Promise.all([server.close(), gateway.close()]);
    },
  } satisfies FakePlatform;

  return {
    ...platform,
    bot: { ...BOT, roleId: BOT_ROLE_ID },
    guildId: GUILD_ID,
    guild,
    gateway,
    interactions,
    rest,
    sayWith,
    command(said: SaidIn, name = 'gatehouse'): Delivery {
      const data = { type: 1, name, options: [{ type: 3, name: 'text', value: said.text }] };
      return gateway.dispatch('INTERACTION_CREATE', interactions.create(roomOf(said), said.from, { type: 2, data }));
    },
    allowThreads(allowed = true): void {
      guild.permissions = allowed ? guild.permissions | OPEN_THREADS : guild.permissions & ~OPEN_THREADS;
      gateway.dispatch('GUILD_ROLE_UPDATE', { guild_id: GUILD_ID, role: { id: BOT_ROLE_ID } });
    },
    /** Of a route such as "POST /channels/:/messages", oldest first. */
    callsOf: (route: string) => rest.calls.filter((call) => call.route === route),
  };
}
