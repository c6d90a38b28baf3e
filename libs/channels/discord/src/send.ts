import { hash } from 'node:crypto';
import {
  type Address,
  type Button,
  type CallKind,
  ChannelFailure,
  FILE_TIMEOUT_MS,
  messageOf,
  type Outgoing,
  type PaceRule,
  SEND_TIMEOUT_MS,
  type Sent,
} from '@gatehouse/core';
import type { APIMessage } from 'discord-api-types/v10';
import { LRUCache } from 'lru-cache';
import { type DiscordAddress, threadOf } from './address.js';
import type { Context } from './descriptor.js';
import { pagesAfter } from './history.js';
import { ERROR, idAt, MESSAGE_FLAG } from './protocol.js';
import { type Api, Rejection, unlessRejected, within } from './transport.js';

const BUTTONS_IN_A_ROW = 5;
const MAX_LABEL_LENGTH = 80;
const BUTTON_STYLES: Partial<Record<Button['decision'], number>> = { approve: 3, reject: 4 };
const GREY = 2;
const CLOCK_SKEW_MS = 60_000;
const KEEP_NOTE = { keepMs: 86_400_000 };
const PRIVATE = 'private';

// Within 50 calls a second for a bot, and about 5 of a kind in 5 s in a channel.
const BOT_PACE: PaceRule = { key: 'bot', everyMs: 25, burst: 5 };
const CHANNEL_PACE = { everyMs: 1200, burst: 2 };

export function pace(to: Address, call: CallKind): PaceRule[] {
  return [{ key: `${call}:${threadOf(to).key}`, ...CHANNEL_PACE }, BOT_PACE];
}

/** Everything that the bot writes. A `Sent` id is the channel's id and the message's. */
export class Writer {
  private readonly channels = new LRUCache<string, string>({ maxSize: 1000, sizeCalculation: () => 1 });

  constructor(
    private readonly context: Context,
    private readonly api: Api,
  ) {}

  async send(message: Outgoing): Promise<Sent> {
    const api = within(message.files?.length ? FILE_TIMEOUT_MS : SEND_TIMEOUT_MS, this.api);
    return (await this.answerCommand(api, message)) ?? this.post(api, message);
  }

  async edit(sent: Sent, { to, text }: Outgoing): Promise<void> {
    const [channelId, messageId] = sent.id.split(':');
    const { interaction } = to as DiscordAddress;
    const base = channelId === PRIVATE && interaction ? webhookOf(interaction) : `/channels/${channelId}`;
    await this.api('PATCH', `${base}/messages/${messageId}`, { json: bodyOf({ text }) });
  }

  async showTyping(to: DiscordAddress): Promise<void> {
    // Discord shows by itself that a command is being worked on.
    if (!to.interaction) await this.api('POST', `/channels/${await this.channelOf(this.api, to)}/typing`);
  }

  /** History has no nonces. So this looks for our message with the same text, which no other send has claimed. */
  async findSent(message: Pick<Outgoing, 'to' | 'key' | 'text'>, since: Date): Promise<Sent | undefined> {
    const { api } = this;
    const to = message.to as DiscordAddress;
    if (to.interaction) return undefined;
    const { id: botId } = await api<{ id: string }>('GET', '/users/@me');
    const places = to.threadName ? [to.messageId, to.channelId] : [await this.channelOf(api, to)];
    let unclaimed: Sent | undefined;
    for (const channelId of places) {
      for await (const page of pagesAfter(api, String(channelId), idAt(since.getTime() - CLOCK_SKEW_MS))) {
        for (const { id, author, content } of page) {
          if (author.id !== botId || content !== message.text) continue;
          const sent = { id: `${channelId}:${id}` };
          const key = await this.context.state.get(`sent:${id}`);
          if (key === message.key) return sent;
          if (!key) unclaimed = sent;
        }
      }
    }
    if (unclaimed) this.claim(unclaimed, message.key);
    return unclaimed;
  }

  private async post(api: Api, message: Outgoing): Promise<Sent> {
    const { key, files, part, text, buttons } = message;
    const to = message.to as DiscordAddress;
    const channelId = await this.channelOf(api, to);
    const path = `/channels/${channelId}/messages`;
    const nonce = hash('sha256', `${channelId} ${key}`, 'base64url').slice(0, 25);
    const json = { ...bodyOf(message), flags: MESSAGE_FLAG.noPreviews, nonce, enforce_nonce: true };
    const quotes = to.messageId && channelId === to.channelId && (part?.index ?? 1) === 1;
    const message_reference = quotes ? { message_id: to.messageId, fail_if_not_exists: false } : undefined;

    const posted = await api<APIMessage>('POST', path, { json: { ...json, message_reference }, files }).catch(
      (error: unknown) => {
        if (!(error instanceof Rejection && error.code === ERROR.cannotReply)) throw error;
        return api<APIMessage>('POST', path, { json, files });
      },
    );
    // A nonce that Discord has seen gives the first message, and a growing reply has more to say by now.
    if (posted.content !== text) await api('PATCH', `${path}/${posted.id}`, { json: bodyOf({ text, buttons }) });
    const sent = { id: `${channelId}:${posted.id}` };
    this.claim(sent, key);
    return sent;
  }

  /** Undefined when the interaction is over, after 15 minutes or for want of a timely answer: a direct message is left. */
  private async answerCommand(api: Api, message: Outgoing): Promise<Sent | undefined> {
    const { interaction } = message.to as DiscordAddress;
    if (!interaction) return undefined;
    const { state } = this.context;
    const { key, files } = message;
    const note = `answer:${interaction.id}`;
    const firstKey = await state.get(note);
    if (!firstKey) await state.set(note, key, KEEP_NOTE);

    const json = bodyOf(message);
    const flags = MESSAGE_FLAG.ephemeral | MESSAGE_FLAG.noPreviews;
    try {
      const { id } = await ((firstKey ?? key) === key
        ? api<APIMessage>('PATCH', `${webhookOf(interaction)}/messages/@original`, { json, files })
        : api<APIMessage>('POST', webhookOf(interaction), { json: { ...json, flags }, files }));
      return { id: `${PRIVATE}:${id}` };
    } catch (error) {
      if (error instanceof Rejection && (error.status === 401 || error.status === 404)) return undefined;
      throw error;
    }
  }

  private claim(sent: Sent, key: string): void {
    const { state, log } = this.context;
    state
      .set(`sent:${sent.id.split(':')[1]}`, key, KEEP_NOTE)
      .catch((error: unknown) => log.debug({ cause: messageOf(error) }, 'Could not note a sent message'));
  }

  /** Opens the thread or the direct message, where that is still to do. */
  private async channelOf(api: Api, to: DiscordAddress): Promise<string> {
    if (to.channelId && !to.threadName) return to.channelId;
    const { key } = threadOf(to);
    try {
      const id = this.channels.get(key) ?? (await (to.threadName ? openThread(api, to) : openDirect(api, to)));
      this.channels.set(key, id);
      return id;
    } catch (error) {
      // Opening is safe to repeat, and nothing has been written yet.
      throw error instanceof ChannelFailure && error.kind === 'uncertain'
        ? new ChannelFailure('retry', error.message)
        : error;
    }
  }
}

/** Gives the channel itself where Discord refuses, as when the message is deleted or a permission was taken away. */
async function openThread(api: Api, { channelId, messageId, threadName }: DiscordAddress): Promise<string> {
  try {
    await api('POST', `/channels/${channelId}/messages/${messageId}/threads`, { json: { name: threadName } });
    return String(messageId);
  } catch (error) {
    if (!(error instanceof Rejection)) throw error;
    const exists =
      error.code === ERROR.threadExists || (await api('GET', `/channels/${messageId}`).catch(unlessRejected));
    return String(exists ? messageId : channelId);
  }
}

async function openDirect(api: Api, { userId }: DiscordAddress): Promise<string> {
  return (await api<{ id: string }>('POST', '/users/@me/channels', { json: { recipient_id: userId } })).id;
}

const webhookOf = ({ applicationId, token }: NonNullable<DiscordAddress['interaction']>) =>
  `/webhooks/${applicationId}/${token}`;

function bodyOf({ text, buttons = [], files }: Pick<Outgoing, 'text' | 'buttons' | 'files'>) {
  const row = buttons.map(({ label, value, decision }) => ({
    type: 2,
    style: BUTTON_STYLES[decision] ?? GREY,
    label: label.slice(0, MAX_LABEL_LENGTH),
    custom_id: value,
  }));
  const components = [];
  while (row.length > 0) components.push({ type: 1, components: row.splice(0, BUTTONS_IN_A_ROW) });
  return {
    content: text,
    components,
    attachments: files?.map(({ name }, id) => ({ id, filename: name })),
    // Unless told otherwise, Discord pings everyone who is named.
    allowed_mentions: { parse: [] },
  };
}
