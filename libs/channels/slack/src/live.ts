import { type Address, ChannelFailure, type NativeStream, type StreamChunk, type Typing } from '@gatehouse/core';
import { isDirect, messageIn, placeOf, sentOf } from './address.js';
import { chunksOf, linkTo } from './blocks.js';
import { clip, disarm } from './render.js';
import { type Client, isRejected, NO_SUCH_FEATURE, unsupported } from './transport.js';

const MAX_TITLE = 200;
const NOT_IN_THIS_CHAT = ['method_not_supported_for_channel_type', 'channel_type_not_supported'];
const BAD_CARD = ['invalid_chunks', 'invalid_blocks', 'invalid_arguments'];

export function streamOn({ api }: Client): NativeStream {
  return {
    supports(to) {
      const place = placeOf(to);
      return Boolean(place.threadTs && !place.private && (isDirect(place.channel) || (place.user && place.team)));
    },
    // Slack ends a stream after about five minutes, or near 11,000 bytes.
    maxAgeMs: 240_000,
    maxBytes: 9000,

    async start(to, _key, chunk) {
      const { channel, threadTs, user, team } = placeOf(to);
      const { ts } = await api<{ ts: string }>('chat.startStream', {
        channel,
        thread_ts: threadTs,
        recipient_user_id: user,
        recipient_team_id: team,
        task_display_mode: 'plan',
        chunks: chunksOf(chunk),
      }).catch((error: unknown) => Promise.reject(classify(error, chunk, 'stream')));
      return sentOf(channel, ts);
    },

    async append(sent, chunk) {
      const chunks = chunksOf(chunk);
      if (chunks.length === 0) return;
      await api('chat.appendStream', { ...messageIn(sent), chunks }).catch((error: unknown) => {
        throw classify(error, chunk, chunk.card ? 'cards' : 'stream');
      });
    },

    async stop(sent, chunk) {
      const chunks = chunksOf(chunk);
      const link = (chunk.card ?? chunk.shownCard)?.link;
      const added = { chunks: chunks.length > 0 ? chunks : undefined, blocks: link ? [linkTo(link)] : undefined };
      await api('chat.stopStream', { ...messageIn(sent), ...added }).catch((error: unknown) => {
        if (!added.chunks && !added.blocks && isRejected(error, 'message_not_in_streaming_state')) return;
        throw classify(error, chunk, chunk.card ? 'cards' : 'stream');
      });
    },
  };
}

/** `suspect` is what a missing feature would be: once a stream has started, it is not streaming itself. */
function classify(error: unknown, { card }: StreamChunk, suspect: 'stream' | 'cards'): unknown {
  if (isRejected(error, 'stopped_by_user')) return new ChannelFailure('stopped', error.message);
  if (isRejected(error, 'streaming_not_supported')) {
    return unsupported(error, { capability: 'stream', wholeConnection: true });
  }
  if (isRejected(error, ...NO_SUCH_FEATURE)) return unsupported(error, { capability: suspect, wholeConnection: true });
  if (isRejected(error, ...NOT_IN_THIS_CHAT)) return unsupported(error, { capability: 'stream' });
  return card && isRejected(error, ...BAD_CARD) ? unsupported(error, { capability: 'cards' }) : error;
}

/** A thread's status, which also brings Slack's stop button. The title counts only when the session is new. */
export function typingOn({ api }: Client): Typing {
  async function setStatus(to: Address, status: 'processing' | 'active', title?: string): Promise<void> {
    const { channel, threadTs } = placeOf(to);
    if (!threadTs) return;
    try {
      await api('agents.sessions.setStatus', { channel_id: channel, thread_ts: threadTs, status, title });
    } catch (error) {
      if (isRejected(error, ...NOT_IN_THIS_CHAT)) throw unsupported(error, { capability: 'typing' });
      if (!isRejected(error, ...NO_SUCH_FEATURE, 'feature_disabled', 'missing_scope')) throw error;
      throw unsupported(error, { capability: 'typing', wholeConnection: true });
    }
  }
  return {
    show: (to, title) => setStatus(to, 'processing', clip(disarm(title.trim()), MAX_TITLE) || undefined),
    // It lasts longer, unless a stream ends.
    lastsMs: 60_000,
    clear: (to) => setStatus(to, 'active'),
  };
}
