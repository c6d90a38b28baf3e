import { EventSourceParserStream } from 'eventsource-parser/stream';
import { useEffect, useState } from 'react';
import { call } from './api.js';
import { reread } from './use-conversation.js';

const PAINT_EVERY_MS = 40;
const RETRY_AFTER_MS = 1000;

export interface LiveAnswer {
  text: string;
  reasoning: string;
  isCutOff?: boolean;
}

interface Chunk {
  choices?: { delta: { content: string; reasoning: string } }[];
}

const NOTHING: LiveAnswer = { text: '', reasoning: '' };

/** Reads one stream, which begins with all that has been said. False when it broke off. */
async function follow(threadId: string, turnId: string, signal: AbortSignal, show: (live: LiveAnswer) => void) {
  const response = await call(`/api/follow?${new URLSearchParams({ threadId, turnId })}`, { signal });
  if (response.status === 204 || !response.body) return true;
  const events = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  let live = NOTHING;
  for (;;) {
    const { value } = await events.read();
    if (!value) return false;
    if (value.event === 'done') return true;
    if (value.event === 'reset') show((live = NOTHING));
    const delta = value.event === 'chunk' && (JSON.parse(value.data) as Chunk).choices?.[0]?.delta;
    if (delta) show((live = { text: live.text + delta.content, reasoning: live.reasoning + delta.reasoning }));
  }
}

/** The running turn's answer as it grows. It is picked up again for as long as the turn runs. */
export function useLiveAnswer(conversationId: string, turnId: string | undefined): LiveAnswer {
  const [shown, setShown] = useState<LiveAnswer & { turnId?: string }>(NOTHING);

  useEffect(() => {
    if (!turnId) return undefined;
    const leaving = new AbortController();
    let latest = NOTHING;
    let timer: number | undefined;
    const show = (live: LiveAnswer) => {
      latest = live;
      timer ??= window.setTimeout(() => {
        timer = undefined;
        setShown({ ...latest, turnId });
      }, PAINT_EVERY_MS);
    };
    void (async () => {
      while (!leaving.signal.aborted) {
        const hasEnded = await follow(conversationId, turnId, leaving.signal, show).catch(() => false);
        if (leaving.signal.aborted) return;
        show({ ...latest, isCutOff: !hasEnded });
        if (hasEnded) await reread(conversationId);
        await new Promise((resolve) => setTimeout(resolve, RETRY_AFTER_MS));
      }
    })();
    return () => {
      leaving.abort();
      clearTimeout(timer);
      setShown(NOTHING);
    };
  }, [conversationId, turnId]);

  return turnId && shown.turnId === turnId ? shown : NOTHING;
}
