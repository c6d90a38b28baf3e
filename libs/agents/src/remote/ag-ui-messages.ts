import type { Message } from '@ag-ui/client';
import { derivedId, type Entry } from '@gatehouse/core';
import { ASIDE, spokenText } from './entries.js';
import type { Pause } from './protocol.js';
import { OUTCOME_UNKNOWN } from './recorder.js';

/** The conversation under the agent's own ids. Every call has a result, but for those that the run is to go on with. */
export function messagesOf(entries: Entry[], answers: Pause[]): Message[] {
  const isPaused = (entry: Entry) =>
    entry.role === 'assistant' && entry.toolCalls?.some(({ id }) => answers.some(({ callId }) => callId === id));
  const pausedAt = entries.findLastIndex(isPaused);
  const messages: Message[] = [];
  for (const [index, entry] of entries.entries()) {
    if (entry.role === 'tool' || entry.remoteId === ASIDE) continue;
    const id = entry.remoteId ?? derivedId('entry', entry.text, String(messages.at(-1)?.id));
    if (entry.role === 'user') {
      messages.push({ id, role: 'user', content: spokenText(entry) });
      continue;
    }
    const toolCalls = entry.toolCalls?.map(({ id, name, arguments: json }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: json || '{}' },
    }));
    if (entry.text || toolCalls) messages.push({ id, role: 'assistant', content: entry.text, toolCalls });
    const following = entries.slice(index + 1, index + 1 + (toolCalls?.length ?? 0));
    for (const { id: toolCallId } of toolCalls ?? []) {
      const result = following.find((each) => each.role === 'tool' && each.callId === toolCallId && !each.unsettled);
      if (!result && index === pausedAt) continue;
      messages.push({
        id: result?.remoteId ?? `result:${toolCallId}`,
        role: 'tool',
        toolCallId,
        content: result?.text ?? OUTCOME_UNKNOWN,
      });
    }
    // The agent adds the results here. The question and its answer travel in `resume`.
    if (index === pausedAt) break;
  }
  return messages;
}
