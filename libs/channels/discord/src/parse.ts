import { type Attachment, BadInput, type ButtonPress, type InboundMessage, type Sender } from '@gatehouse/core';
import type {
  APIChatInputApplicationCommandInteraction,
  APIEmbed,
  APIInteraction,
  APIMessage,
  APIMessageComponentInteraction,
  APIUser,
} from 'discord-api-types/v10';
import { type DiscordAddress, threadOf } from './address.js';
import { INTERACTION, isId, timeOf } from './protocol.js';

const MAX_QUOTE_LENGTH = 500;
const MAX_THREAD_NAME_LENGTH = 80;
// Every other type is a notice of Discord's, though a person is its author.
const WRITTEN_BY_PEOPLE: number[] = [0, 19];

export type Message = APIMessage & { guild_id?: string; member?: { nick?: string | null } };
type Content = Partial<Pick<APIMessage, 'content' | 'mentions' | 'sticker_items' | 'poll' | 'embeds' | 'attachments'>>;

export interface Bot {
  id: string;
  /** The role that a server made for it. It has the bot's name, so people pick it by mistake. */
  roleId?: string;
}

/** What a message does not say about where it was written. */
export interface Place {
  isThread: boolean;
  canOpenThread: boolean;
}

export type FileRef = { url: string; id: string; channelId: string; messageId: string };

export function isFromPerson({ type, author, webhook_id }: Message): boolean {
  return WRITTEN_BY_PEOPLE.includes(type) && !author.bot && !author.system && !webhook_id;
}

export function mentionsBot(bot: Bot, { mentions, mention_roles }: Message): boolean {
  return mentions.some(({ id }) => id === bot.id) || mention_roles.some((id) => id === bot.roleId);
}

/** Throws for a malformed message. */
export function parseMessage(bot: Bot, message: Message, place: Place): InboundMessage {
  const { id, channel_id: channelId, guild_id: guildId, referenced_message: parent } = message;
  const sender = senderOf(message.author, message.member?.nick, guildId);
  const forwarded: Content[] = message.message_snapshots?.map((snapshot) => snapshot.message) ?? [];
  const text = [textOf(bot, message), ...forwarded.map((each) => `[Forwarded] ${textOf(bot, each)}`)].join('\n').trim();
  const attachments = [message, ...forwarded].flatMap((content) => attachmentsOf(content, message));

  const repliesToBot = parent?.author.id === bot.id;
  const isAddressed = !guildId || repliesToBot || mentionsBot(bot, message);
  const replyTo: DiscordAddress = { channelId, userId: guildId ? undefined : sender.id };
  if (guildId && !place.isThread) {
    replyTo.messageId = id;
    // A reply to the bot goes on with what the bot said in the channel itself.
    if (isAddressed && !repliesToBot && place.canOpenThread) replyTo.threadName = threadNameOf(text, sender);
  }
  return {
    kind: 'message',
    platformId: id,
    thread: threadOf(replyTo),
    sender,
    replyTo,
    sentAt: timeOf(id),
    text,
    context: parent && !repliesToBot ? quoteOf(bot, parent) : undefined,
    addressed: isAddressed || (place.isThread && 'ifJoined'),
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}

/** Undefined for an interaction that is not ours, such as another command of the same app. */
export function parseInteraction(
  commandName: string,
  interaction: APIInteraction,
): InboundMessage | ButtonPress | undefined {
  const { id, application_id: applicationId, token, guild_id: guildId, member } = interaction;
  const type: number = interaction.type;
  const command = (interaction as APIChatInputApplicationCommandInteraction).data;
  if (type !== INTERACTION.component && !(type === INTERACTION.command && command.name === commandName))
    return undefined;

  const channelId = interaction.channel?.id ?? interaction.channel_id;
  if (!isId(id) || !isId(channelId)) throw new BadInput('The interaction or its channel has no id');
  const sender = senderOf(member?.user ?? interaction.user, member?.nick, guildId);
  const place: DiscordAddress = { channelId, userId: guildId ? undefined : sender.id };
  const event = { platformId: id, thread: threadOf(place), sender, sentAt: timeOf(id) };

  if (type === INTERACTION.component) {
    const value = (interaction as APIMessageComponentInteraction).data.custom_id;
    if (typeof value !== 'string') throw new BadInput('The button has no value');
    return { kind: 'press', ...event, replyTo: place, value };
  }
  const [option] = command.options ?? [];
  const text = option && 'value' in option ? String(option.value).trim().replace(/^\//, '') : '';
  const replyTo: DiscordAddress = { userId: sender.id, interaction: { id, applicationId, token } };
  return { kind: 'message', ...event, replyTo, text: text || 'help', addressed: true, command: true };
}

function senderOf(user: APIUser | undefined, nick: string | null | undefined, guildId?: string): Sender {
  if (!isId(user?.id)) throw new BadInput('The sender has no id');
  return { id: user.id, name: nick || nameOf(user), vouched: guildId ? [`guild:${guildId}`] : undefined };
}

const nameOf = (user: APIUser) => user.global_name || user.username || user.id;

function textOf(bot: Bot, { content = '', mentions = [], sticker_items = [], poll, embeds = [] }: Content): string {
  const written = content
    .replace(new RegExp(`<@(?:!?${bot.id}|&${bot.roleId ?? bot.id})>[,:]? *`, 'g'), '')
    .replace(/<@!?(\d+)>/g, (mention, id) => {
      const user = mentions.find((each) => each.id === id);
      return user ? `@${nameOf(user)}` : mention;
    })
    .replace(/<a?(:\w+:)\d+>/g, '$1');
  const choices = poll?.answers.map((answer) => answer.poll_media.text).join(' / ');
  return [
    written.trim(),
    ...sticker_items.map(({ name }) => `[Sticker: ${name}]`),
    poll && `[Poll: ${poll.question.text} (${choices})]`,
    // Beside text, an embed is only the preview of a link.
    ...(content ? [] : embeds.map(embedText)),
  ]
    .filter(Boolean)
    .join('\n');
}

const embedText = ({ title, description, fields = [] }: APIEmbed) =>
  [title, description, ...fields.map(({ name, value }) => `${name}: ${value}`)].filter(Boolean).join('\n');

function attachmentsOf({ attachments = [] }: Content, message: Message): Attachment[] {
  return attachments.map(({ id, url, filename, content_type, size }) => ({
    name: filename,
    type: content_type?.split(';')[0],
    size,
    ref: { url, id, channelId: message.channel_id, messageId: message.id } satisfies FileRef,
  }));
}

function quoteOf(bot: Bot, parent: APIMessage): string | undefined {
  const quoted = shorten(textOf(bot, parent), MAX_QUOTE_LENGTH);
  return quoted ? `In reply to ${nameOf(parent.author)}: ${quoted}` : undefined;
}

const threadNameOf = (text: string, sender: Sender) =>
  shorten(text.split('\n', 1)[0]?.trim() || sender.name, MAX_THREAD_NAME_LENGTH);

function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
