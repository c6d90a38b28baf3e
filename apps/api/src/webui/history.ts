import { type Entry, saidIn } from '@gatehouse/core';
import type { Files } from '@gatehouse/files';
import type { WebTurn } from '@gatehouse/store';
import type { Sight } from '../agent/event-stream.js';

function toolCallsIn(transcript: Entry[]) {
  return transcript.flatMap((entry, position) =>
    ((entry.role === 'assistant' && entry.toolCalls) || []).map(({ id, name, arguments: input }) => {
      const result = transcript.slice(position).find((each) => each.role === 'tool' && each.callId === id);
      if (result?.role !== 'tool') return { id, name, arguments: input, state: 'waiting' };
      if (result.unsettled) return { id, name, arguments: input, state: 'running' };
      return { id, name, arguments: input, state: result.isError ? 'failed' : 'done', result: result.text };
    }),
  );
}

function questionOf({ id, text, attachments, createdAt, compacted }: WebTurn) {
  const files = attachments?.map(({ name = 'file', size }) => ({ name, size }));
  return { id, role: 'user', content: text, files, createdAt, compacted };
}

function answerOf(turn: WebTurn, sight: Sight, files: Files) {
  const { id, state, reply, inputTokens, outputTokens, compacted } = turn;
  const transcript = turn.transcript ?? [];
  const isCutShort = state === 'cancelled' || state === 'failed';
  return {
    id,
    role: turn.kind === 'summary' ? 'summary' : 'assistant',
    state,
    content: (state === 'answered' && reply) || saidIn(transcript),
    notice: isCutShort ? reply : undefined,
    cause: (sight.causes && turn.failure) || undefined,
    reasoning: (sight.reasoning && turn.reasoning) || undefined,
    toolCalls: sight.toolCalls ? toolCallsIn(transcript) : [],
    files: turn.replyFiles?.map((file) => files.linkTo(file)),
    usage: { inputTokens, outputTokens },
    compacted,
  };
}

/** Each question, then the steers that its turn took in, then the answer as far as it is stored. */
export function messagesOf(turns: WebTurn[], sight: Sight, files: Files) {
  const steers = Map.groupBy(turns, ({ mergedInto }) => mergedInto);
  const present = turns.find(({ state }) => ['queued', 'running', 'waiting'].includes(state));
  return (steers.get(null) ?? []).flatMap((turn) => [
    ...(turn.kind === 'accepted' ? [questionOf(turn)] : []),
    ...(steers.get(turn.id) ?? []).map(questionOf),
    ...(turn.state === 'queued' && turn !== present ? [] : [answerOf(turn, sight, files)]),
  ]);
}
