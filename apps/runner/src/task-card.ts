import { type Entry, isObject, parseJson, type TaskCard, type TaskStatus, type ToolCall } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';

const TITLE = 80;
const THOUGHT = 256;
/** Enough more than is shown that a secret which the cut goes through is whole, and so is found. */
export const THOUGHT_KEPT = 1000;
const MAX_TOOL_ROWS = 40;
const TELLING_KEYS = ['command', 'file_path', 'path', 'pattern', 'url', 'query', 'title', 'name'];

function cut(text: string, length: number, keepEnd = false): string {
  const line = text.replace(/\s+/g, ' ').trim();
  if (line.length <= length) return line;
  return (keepEnd ? `…${line.slice(1 - length)}` : `${line.slice(0, length - 1)}…`).toWellFormed();
}

export const titleOf = (request: string): string => cut(request.trim().split('\n', 1)[0] ?? '', TITLE) || 'Request';

function argumentOf(call: ToolCall): string | undefined {
  const input = parseJson(call.arguments);
  const value =
    isObject(input) && TELLING_KEYS.map((key) => input[key]).find((each) => typeof each === 'string' && each.trim());
  return typeof value === 'string' ? cut(redact(value), TITLE, value.includes('/')) : undefined;
}

export interface CardFacts {
  request: string;
  transcript: Entry[];
  /** The start of the model's reasoning, and whether more may follow. */
  thought?: { text: string; isOpen: boolean };
  status: TaskStatus;
  /** Why a turn has no text. */
  note?: string;
  /** A public audience sees no thought, no tool and no link. */
  isPublic: boolean;
  link?: string;
}

/** Never holds a tool's output, or more than the start of a thought. */
export function cardOf({ request, transcript, thought, status, note, isPublic, link }: CardFacts): TaskCard {
  const rows: TaskCard['rows'] = [{ id: 'work', title: 'Working on it…', status, detail: note && cut(note, THOUGHT) }];
  if (isPublic) return { title: titleOf(request), rows };

  const hasEnded = status !== 'in_progress';
  if (thought) {
    // A platform may append a row's detail, so it is given once, when it is final.
    const isFinal = hasEnded || !thought.isOpen || thought.text.length >= THOUGHT_KEPT;
    const detail = isFinal ? cut(redact(thought.text), THOUGHT) : undefined;
    rows.push({
      id: 'thinking',
      title: 'Thinking…',
      status: thought.isOpen && !hasEnded ? 'in_progress' : 'complete',
      detail,
    });
  }
  transcript.forEach((entry, position) => {
    if (entry.role !== 'assistant') return;
    const results = transcript.slice(position + 1, position + 1 + (entry.toolCalls?.length ?? 0));
    entry.toolCalls?.forEach((call, index) => {
      const result = results.find((each) => each.role === 'tool' && each.callId === call.id);
      const settled = result?.role === 'tool' && result.isError ? 'error' : 'complete';
      const isRunning = result?.role === 'tool' && result.unsettled && !hasEnded;
      const row = { id: `tool-${position}-${index}`, title: cut(call.name, TITLE), detail: argumentOf(call) };
      if (rows.length <= MAX_TOOL_ROWS)
        rows.push({ ...row, status: result ? (isRunning ? 'in_progress' : settled) : 'pending' });
    });
  });
  return { title: titleOf(request), rows, link: hasEnded ? link : undefined };
}
