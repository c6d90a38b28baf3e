import { type Diagnosis, type Finding, findingOf } from '@gatehouse/core';
import type { UserFromGetMe, WebhookInfo } from '@grammyjs/types';
import type { BotApi } from './transport.js';

/** It never polls: that would end the poll of a running bot. */
export async function diagnose(api: BotApi): Promise<Diagnosis> {
  try {
    const [bot, webhook] = await Promise.all([api('getMe', {}), api('getWebhookInfo', {})]);
    const botName = `@${bot.username}`;
    const token: Finding = { level: 'ok', text: `The token is that of ${botName}.` };
    return { botName, findings: [token, aboutWebhook(webhook), aboutGroups(bot)] };
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
}

function aboutWebhook({ url }: WebhookInfo): Finding {
  if (!url) return { level: 'ok', text: 'No webhook is set, so the bot can poll.' };
  // The path of a webhook's URL is often its secret.
  const host = URL.parse(url)?.host ?? 'another program';
  return {
    level: 'error',
    text: `A webhook is still set. Telegram sends this bot's messages to ${host}, and refuses our polls.`,
    fix: 'If that program no longer needs them, open https://api.telegram.org/bot<token>/deleteWebhook. Otherwise use another bot.',
  };
}

function aboutGroups(bot: UserFromGetMe): Finding {
  if (!bot.can_join_groups) return { level: 'ok', text: 'The bot is for private chats: it cannot be added to groups.' };
  if (bot.can_read_all_group_messages) return { level: 'ok', text: 'Privacy mode is off.' };
  return {
    level: 'warning',
    text: 'Privacy mode is on. In a group where it is not an admin, the bot may see only commands and replies to it.',
    fix: 'Send /setprivacy to @BotFather and choose Disable. Then remove the bot from each group and add it again.',
  };
}
