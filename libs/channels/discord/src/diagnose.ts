import { type Diagnosis, type Finding, findingOf } from '@gatehouse/core';
import type { APIApplication, APIGatewayBotInfo, APIUser, RESTAPIPartialCurrentUserGuild } from 'discord-api-types/v10';
import { commandStatus } from './command.js';
import type { Context } from './descriptor.js';
import { CONTENT_INTENT_FIX } from './gateway.js';
import { INTENT, PERMISSION } from './protocol.js';
import type { Api } from './transport.js';

// One flag is for verified apps, and the other for the rest.
const CONTENT_FLAGS = (1 << 18) | (1 << 19);
const FEW_SESSIONS = 100;
const NEEDED = Object.entries({
  'View Channels': PERMISSION.viewChannel,
  'Send Messages': PERMISSION.sendMessages,
  'Attach Files': PERMISSION.attachFiles,
  'Read Message History': PERMISSION.readMessageHistory,
  'Create Public Threads': PERMISSION.createPublicThreads,
  'Send Messages in Threads': PERMISSION.sendMessagesInThreads,
});

/** It only reads, and opens no socket: a session would use up one of the day's Identifies. */
export async function diagnose({ settings }: Context, api: Api): Promise<Diagnosis> {
  try {
    const bot = await api<APIUser>('GET', '/users/@me');
    const [app, guilds, { session_start_limit: sessions }] = await Promise.all([
      api<APIApplication>('GET', '/applications/@me'),
      api<RESTAPIPartialCurrentUserGuild[]>('GET', '/users/@me/guilds'),
      api<APIGatewayBotInfo>('GET', '/gateway/bot'),
    ]);
    const findings: Finding[] = [
      { level: 'ok', text: `The token belongs to ${bot.username}.` },
      ...checkIntents(settings.intents, app),
      ...checkGuilds(guilds, app),
    ];
    if (app.interactions_endpoint_url) {
      findings.push({
        level: 'error',
        text: 'The app has an Interactions Endpoint URL, so button presses and commands never reach Gatehouse.',
        fix: 'In the Developer Portal, clear General Information > Interactions Endpoint URL.',
      });
    }
    if ((await commandStatus(api, app.id, settings.commandName)) === 'taken') {
      findings.push({
        level: 'warning',
        text: `The app has another command named /${settings.commandName}.`,
        fix: 'Set commandName to a free name.',
      });
    }
    if (sessions.remaining < FEW_SESSIONS) {
      findings.push({
        level: 'warning',
        text: `The bot may start only ${sessions.remaining} more sessions today, of ${sessions.total}.`,
        fix: 'Stop any other program that keeps connecting with this token.',
      });
    }
    return { botName: bot.username, teamName: guilds.length === 1 ? guilds[0]?.name : undefined, findings };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

function checkIntents(intents: number, { flags }: APIApplication): Finding[] {
  if (!(intents & (INTENT.guildMessages | INTENT.directMessages))) {
    return [{ level: 'error', text: 'The intents setting asks for no messages.', fix: 'Remove the setting.' }];
  }
  if (!(intents & INTENT.messageContent)) {
    const text = 'The intents setting leaves out message content, so in threads too the bot reads only mentions.';
    return [{ level: 'warning', text, fix: 'Turn on Bot > Message Content Intent, and remove the setting.' }];
  }
  if (flags & CONTENT_FLAGS) return [];
  const text = 'Message Content Intent is off, so Discord refuses the connection.';
  return [{ level: 'error', text, fix: CONTENT_INTENT_FIX }];
}

function checkGuilds(guilds: RESTAPIPartialCurrentUserGuild[], app: APIApplication): Finding[] {
  const permissions = NEEDED.reduce((all, [, bit]) => all | bit, 0n);
  const invite = `https://discord.com/oauth2/authorize?client_id=${app.id}&scope=bot+applications.commands&permissions=${permissions}`;
  if (guilds.length === 0) {
    return [
      {
        level: 'warning',
        text: 'The bot is in no server, so nobody can write to it.',
        fix: `Add it to one: ${invite}`,
      },
    ];
  }
  return guilds.flatMap((guild): Finding[] => {
    const held = BigInt(guild.permissions);
    const missing = NEEDED.filter(([, bit]) => !(held & (bit | PERMISSION.administrator))).map(([name]) => name);
    if (missing.length === 0) return [];
    const text = `In ${guild.name}, the bot's roles lack: ${missing.join(', ')}.`;
    return [{ level: 'warning', text, fix: `Grant them in the channels that it serves, or add it again: ${invite}` }];
  });
}
