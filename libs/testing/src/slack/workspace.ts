import type { AnyChunk, KnownBlock } from '@slack/types';
import type { Said, Shown } from '../fake-platform.js';
import { addButtons, type Content, contentOf, withChunks } from './content.js';
import { jsonIn, type Params, Refusal } from './refusal.js';

export const TEAM = 'T0FAKE001';
export const APP = 'A0FAKE001';
export const BOT = { user: 'U0BOT0001', id: 'B0BOT0001', name: 'gatehouse' };

export const userId = (from = 1) => `U${String(from).padStart(8, '0')}`;
export const channelId = (thread: number, group?: boolean) => `${group ? 'C' : 'D'}${String(thread).padStart(8, '0')}`;
const isIn = (thread: number, channel: string) => Number(channel.slice(1)) === thread;

/** As history gives it. */
export type Message = { ts: string; thread_ts?: string; user?: string; [field: string]: unknown };

export interface Entry {
  channel: string;
  message: Message;
  /** Of the bot's own messages. */
  content?: Content;
  stream?: 'open' | 'ended' | 'stopped';
}

/** Its messages, and the `chat` and `conversations` methods. Each numbered conversation has a channel of its own. */
export class Workspace {
  readonly entries: Entry[] = [];
  readonly sessions = new Map<string, { status: string; title?: string }>();
  readonly withheld = new Set<string>();
  pageSize = 200;
  private lastMicros = 0;

  nextTs(): string {
    this.lastMicros = Math.max(this.lastMicros + 1, Date.now() * 1000);
    return String(this.lastMicros).replace(/\d{6}$/, '.$&');
  }

  /** In a group, the first message starts a thread, and the others reply in it. */
  compose({ thread, from, text, group, mention = true }: Said, fields: object) {
    const channel = channelId(thread, group);
    const root = group ? this.entries.find((entry) => entry.channel === channel)?.message : undefined;
    const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    const message: Message = {
      type: 'message',
      user: userId(from),
      team: TEAM,
      ts: this.nextTs(),
      text: group && mention ? `<@${BOT.user}> ${escaped}` : escaped,
      ...(root && { thread_ts: root.ts, parent_user_id: root.user }),
      ...fields,
    };
    this.entries.push({ channel, message });
    return { ...message, channel, channel_type: group ? 'channel' : 'im', event_ts: message.ts };
  }

  entriesIn = (thread: number) => this.entries.filter(({ channel }) => isIn(thread, channel));

  shown(thread: number): Shown[] {
    return this.entriesIn(thread).flatMap(({ message, content, stream }) =>
      content ? [{ id: message.ts, ...content, ...(stream && { growing: stream === 'open' }) }] : [],
    );
  }

  sessionsIn = (thread: number) =>
    [...this.sessions].filter(([key]) => isIn(thread, key.split(':')[0] ?? '')).map(([, session]) => session);

  endStreams(thread: number, how: 'ended' | 'stopped'): string[] {
    const open = this.entriesIn(thread).filter(({ stream }) => stream === 'open');
    for (const entry of open) entry.stream = how;
    return open.map(({ message }) => message.ts);
  }

  add({ channel = '', thread_ts }: Params, fields: object, rest: Partial<Entry> = {}) {
    checkChannel(channel);
    const message = { type: 'message', user: BOT.user, bot_id: BOT.id, ts: this.nextTs(), thread_ts, ...fields };
    this.entries.push({ channel, message, ...rest });
    return { channel, ts: message.ts };
  }

  post(params: Params) {
    return this.add(params, fieldsOf(params), { content: this.contentIn(params) });
  }

  update(params: Params) {
    const entry = this.own(params);
    if (entry.stream === 'open') throw new Refusal('streaming_state_conflict');
    if (Buffer.byteLength(params.text ?? '') > 4000) throw new Refusal('msg_too_long');
    entry.content = this.contentIn(params);
    Object.assign(entry.message, fieldsOf(params));
    return { channel: entry.channel, ts: entry.message.ts };
  }

  startStream(params: Params) {
    if (this.withheld.has('stream')) throw new Refusal('feature_not_enabled');
    if (!params.thread_ts) throw new Refusal('invalid_thread_ts');
    if (!params.channel?.startsWith('D')) {
      if (!params.recipient_user_id) throw new Refusal('missing_recipient_user_id');
      if (!params.recipient_team_id) throw new Refusal('missing_recipient_team_id');
    }
    return this.add(params, {}, { content: this.grown({ text: '', buttons: [] }, params), stream: 'open' });
  }

  appendStream(params: Params, isLast = false) {
    const entry = this.own(params);
    if (entry.stream === 'stopped') throw new Refusal('stopped_by_user');
    if (entry.stream !== 'open' || !entry.content) throw new Refusal('message_not_in_streaming_state');
    if (!isLast && !jsonIn<AnyChunk[]>(params.chunks)?.length) throw new Refusal('no_text');
    entry.content = this.grown(entry.content, params);
    if (isLast) {
      addButtons(entry.content, jsonIn(params.blocks) ?? []);
      entry.stream = 'ended';
      this.setStatus({ channel_id: entry.channel, thread_ts: entry.message.thread_ts, status: 'active' });
    }
    return { channel: entry.channel, ts: entry.message.ts };
  }

  setStatus({ channel_id: channel = '', thread_ts, status = '', title }: Params) {
    checkChannel(channel);
    if (!thread_ts || title === '' || (title?.length ?? 0) > 200) throw new Refusal('invalid_arguments');
    const key = `${channel}:${thread_ts}`;
    this.sessions.set(key, { title, ...this.sessions.get(key), status });
    return { status };
  }

  /** A thread comes oldest first, with its first message on every page. A channel comes newest first. */
  history({ channel = '', ts, oldest = '0', cursor = '0', include_all_metadata: withMetadata }: Params) {
    checkChannel(channel);
    const all = this.entries.filter((entry) => entry.channel === channel).map(({ message }) => message);
    const repliesTo = (root: string) => all.filter((message) => message.thread_ts === root && message.ts !== root);
    const root = all.filter((message) => message.ts === ts);
    if (ts && root.length === 0) throw new Refusal('thread_not_found');
    const found = (ts ? repliesTo(ts) : all.filter((message) => !message.thread_ts).reverse()).filter(
      (message) => message.ts.padStart(17, '0') > oldest.padStart(17, '0'),
    );
    const end = Number(cursor) + this.pageSize;
    const messages = [...root, ...found.slice(Number(cursor), end)].map((message) => ({
      ...message,
      reply_count: repliesTo(message.ts).length || undefined,
      metadata: withMetadata === 'true' ? message.metadata : undefined,
    }));
    return { messages, response_metadata: { next_cursor: end < found.length ? String(end) : '' } };
  }

  contentIn({ text, blocks }: Params): Content {
    const given = jsonIn<KnownBlock[]>(blocks) ?? [];
    if (given.length > 0) return contentOf(given, !this.withheld.has('cards'));
    if (!text) throw new Refusal('no_text');
    return { text, buttons: [] };
  }

  private grown(content: Content, params: Params): Content {
    if (params.markdown_text) throw new Refusal('streaming_mode_mismatch');
    return withChunks(content, jsonIn(params.chunks) ?? [], !this.withheld.has('cards'));
  }

  private own({ channel, ts }: Params): Entry {
    const entry = this.entries.find((each) => each.channel === channel && each.message.ts === ts);
    if (!entry?.content) throw new Refusal(entry ? 'cant_update_message' : 'message_not_found');
    return entry;
  }
}

const fieldsOf = ({ text, blocks, metadata }: Params) => ({ text, blocks: jsonIn(blocks), metadata: jsonIn(metadata) });

function checkChannel(channel: string): void {
  if (!/^[CD]\d{8}$/.test(channel)) throw new Refusal('channel_not_found');
}
