import { ChannelFailure, type Outgoing, type Sent } from '@gatehouse/core';
import type { KnownBlock } from '@slack/types';
import { messageIn, placeOf, sentOf } from './address.js';
import { blocksOf } from './blocks.js';
import { clip, escapeText, MAX_TEXT_BYTES, toPlainText } from './render.js';
import { type Client, isRejected, NO_SUCH_FEATURE, unsupported } from './transport.js';

type Content = { text: string; blocks: KnownBlock[] };

const BAD_BLOCKS = ['invalid_blocks', 'invalid_blocks_format', 'msg_blocks_too_long', 'msg_too_long'];
const SECTION_PIECE = /[^]{1,1500}(?<!&[a-z]{0,3})/gu;

/** Slack has no idempotency key. This is what `findSent` looks for. */
const metadataOf = (key: string) => ({ event_type: 'gatehouse_message', event_payload: { key } });

export async function send({ api }: Client, message: Outgoing): Promise<Sent> {
  const { channel, threadTs } = placeOf(message.to);
  const { ts } = await withContent(message, (content) =>
    api<{ ts: string }>('chat.postMessage', {
      channel,
      thread_ts: threadTs,
      ...content,
      metadata: metadataOf(message.key),
      // A preview would fetch whatever URL the agent was talked into writing.
      unfurl_links: false,
      unfurl_media: false,
    }),
  );
  return sentOf(channel, ts);
}

export async function edit({ api }: Client, sent: Sent, message: Outgoing): Promise<void> {
  const { channel, ts } = messageIn(sent);
  if (!ts) throw new ChannelFailure('rejected', 'Slack cannot change a file or a private answer.');
  const update = () =>
    withContent(message, (content) =>
      api('chat.update', { channel, ts, ...content, metadata: metadataOf(message.key) }),
    );
  try {
    await update();
  } catch (error) {
    if (!isRejected(error, 'streaming_state_conflict')) throw error;
    await api('chat.stopStream', { channel, ts });
    await update();
  }
}

export function contentOf(message: Outgoing): Content {
  const text = toPlainText(message.text) || escapeText(message.card?.title ?? '');
  return { text: clip(text, MAX_TEXT_BYTES, 'bytes'), blocks: blocksOf(message) };
}

/** Where Slack refuses the blocks, a card is blamed first. Markdown that it will not take goes as plain text. */
export async function withContent<T>(message: Outgoing, call: (content: Content) => Promise<T>): Promise<T> {
  const content = contentOf(message);
  try {
    return await call(content);
  } catch (error) {
    if (!isRejected(error, ...BAD_BLOCKS, ...NO_SUCH_FEATURE)) throw error;
    const wholeConnection = NO_SUCH_FEATURE.includes(error.code);
    if (message.card) throw unsupported(error, { capability: 'cards', wholeConnection });
    const sections = (toPlainText(message.text).match(SECTION_PIECE) ?? []).map((text): KnownBlock => ({
      type: 'section',
      text: { type: 'plain_text', text },
    }));
    return call({ ...content, blocks: [...sections, ...blocksOf({ ...message, text: '' })] });
  }
}
