import { type Attachment, type InboundEvent, type InboundMessage, isObject, type Sender } from '@gatehouse/core';
import { isDirect, type Place, threadOf } from './address.js';
import { DECISION_ACTION } from './blocks.js';
import type { Entry } from './directory.js';
import {
  blockActions,
  eventCallback,
  type MessageEvent,
  messageEvent,
  type SlackFile,
  slashCommand,
  stopEvent,
} from './payloads.js';
import { clip } from './render.js';
import { idsIn, readText } from './text.js';

export type Bot = { user: string; team: string };
export type Known = ReadonlyMap<string, Entry>;

/** An event that waits for names. */
export interface Heard {
  /** The people and channels to look up, the sender first. */
  ids: string[];
  eventWith(known: Known): InboundEvent;
  /** Of a message, where it stands in Slack's history. */
  position?: { ts: string; isReply: boolean };
}

const FROM_PEOPLE: unknown[] = [undefined, 'file_share', 'thread_broadcast', 'me_message'];
const NOT_ON_SLACK: unknown[] = ['external', 'tombstone', 'hidden_by_limit'];
const MAX_QUOTE_LENGTH = 4000;

/** Undefined for what asks nothing of us. Throws for a malformed payload. */
export function parsePayload(bot: Bot, type: unknown, payload: unknown): Heard | undefined {
  if (type === 'events_api') return parseCallback(bot, payload);
  if (type === 'slash_commands') return parseCommand(bot, payload);
  const isPress = type === 'interactive' && isObject(payload) && payload.type === 'block_actions';
  return isPress ? parsePress(bot, payload) : undefined;
}

function parseCallback(bot: Bot, payload: unknown): Heard | undefined {
  const { team_id: team, authorizations = [], is_ext_shared_channel: shared, event } = eventCallback.parse(payload);
  // In a shared channel, `team_id` can be the sender's workspace.
  if (team !== bot.team && !authorizations.some(({ team_id }) => team_id === bot.team)) return undefined;
  if (event.type === 'message' || event.type === 'app_mention') return parseMessage(bot, event, shared);
  if (event.type !== 'agent_session_stopped') return undefined;

  const { channel, user, thread_ts: threadTs, event_ts } = stopEvent.parse(event);
  const place = { channel, threadTs, user, team: shared === false ? team : undefined, shared };
  const platformId = `${bot.team}:${channel}:stop:${event_ts}`;
  return { ids: [user], eventWith: (known) => ({ kind: 'stop', platformId, ...originOf(bot, place, known) }) };
}

/** A message, live or from history. A mention comes as two events, which get the same id. */
export function parseMessage(bot: Bot, raw: Record<string, unknown>, shared?: boolean): Heard | undefined {
  if (!FROM_PEOPLE.includes(raw.subtype) || raw.bot_id || raw.user === bot.user || raw.user === 'USLACKBOT') {
    return undefined;
  }
  const message = messageEvent.parse(raw);
  const { channel, user, ts, thread_ts: threadTs = ts, text: source = '' } = message;
  const team = message.user_team ?? message.team ?? (shared === false ? bot.team : undefined);
  const isReply = threadTs !== ts;
  return {
    ids: [user, ...idsIn(source).filter((id) => id !== bot.user)],
    position: { ts, isReply },
    eventWith(known): InboundMessage {
      const read = (written: string) => readText(written, bot.user, (id) => known.get(id)?.name);
      const { text, mentionsBot } = read(source);
      const isForBot = isDirect(channel) || mentionsBot || message.parent_user_id === bot.user;
      return {
        kind: 'message',
        platformId: `${bot.team}:${channel}:${ts}`,
        ...originOf(bot, { channel, threadTs, user, team, shared }, known),
        sentAt: Math.floor(Number(ts) * 1000),
        text,
        context: forwardedIn(message, read),
        addressed: isForBot || (isReply && 'ifJoined'),
        attachments: message.files?.map(attachmentOf),
      };
    },
  };
}

function parsePress(bot: Bot, payload: Record<string, unknown>): Heard | undefined {
  const [first] = [payload.actions].flat();
  if (isObject(first) && !String(first.action_id).startsWith(DECISION_ACTION)) return undefined;
  const { team, user, channel, container, message, actions, response_url } = blockActions.parse(payload);
  const [{ value, action_ts }] = actions;
  if (value === undefined || (team && team.id !== bot.team)) return undefined;

  const root = message?.thread_ts ?? container.thread_ts ?? container.message_ts;
  const asker = { channel: channel.id, user: user.id, team: user.team_id };
  const place: Place = container.is_ephemeral
    ? { ...asker, private: true, responseUrl: response_url }
    : { ...asker, threadTs: root };
  // What we post outside any thread belongs to the channel's own conversation.
  const thread = threadOf(root === container.message_ts ? asker : place);
  const platformId = `${bot.team}:${channel.id}:press:${user.id}:${action_ts}`;
  return {
    ids: [user.id],
    eventWith: (known) => ({ kind: 'press', platformId, ...originOf(bot, place, known, user.username), thread, value }),
  };
}

/** Whatever its name: Socket Mode hands us all of the app's commands, and one that was renamed must go on working. */
function parseCommand(bot: Bot, payload: unknown): Heard | undefined {
  const command = slashCommand.parse(payload);
  const { team_id: team, channel_id: channel, user_id: user, response_url: responseUrl, text = '' } = command;
  if (team !== bot.team) return undefined;
  return {
    ids: [user, ...idsIn(text)],
    eventWith: (known) => ({
      kind: 'message',
      platformId: `${team}:command:${command.trigger_id}`,
      ...originOf(bot, { channel, user, team, private: true, responseUrl }, known, command.user_name),
      text: readText(text, bot.user, (id) => known.get(id)?.name).text || 'help',
      addressed: true,
      command: true,
    }),
  };
}

function originOf(bot: Bot, place: Place, known: Known, handle?: string) {
  const id = place.user ?? '';
  const entry = known.get(id);
  const team = entry?.team ?? place.team;
  const sender: Sender = {
    id,
    name: entry?.name ?? handle ?? id,
    vouched: team ? [`team:${team.toLowerCase()}`] : undefined,
    // Another workspace's admins could give their people any address.
    email: team === bot.team ? entry?.email : undefined,
  };
  return { thread: threadOf(place), sender, replyTo: { ...place, team, shared: place.shared || undefined } };
}

function attachmentOf({ id, name, mimetype: type, size, mode, url_private: url }: SlackFile): Attachment {
  return { name, type, size, ref: id && !NOT_ON_SLACK.includes(mode) ? { id, url } : undefined };
}

function forwardedIn({ attachments = [] }: MessageEvent, read: (text: string) => { text: string }) {
  const quotes = attachments
    .filter(({ is_share, text }) => is_share && text)
    .map(({ author_name = 'someone', text = '' }) => `Forwarded from ${author_name}: ${read(text).text}`);
  return clip(quotes.join('\n'), MAX_QUOTE_LENGTH) || undefined;
}
