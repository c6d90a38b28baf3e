import type { Entry } from '@gatehouse/core';
import type { Way } from '@gatehouse/store';

export const STEP_KINDS = ['received', 'admitted', 'queued', 'model', 'tool', 'approval', 'ended', 'sent'] as const;
export const TRACE_STATES = ['answered', 'pending', 'unanswered', 'failed'] as const;

interface Step {
  kind: (typeof STEP_KINDS)[number];
  state: 'done' | 'pending' | 'failed';
  detail: string;
  at: Date | null;
  ms: number | null;
}

interface Verdict {
  state: (typeof TRACE_STATES)[number];
  reason: string | null;
}

const NO_TURN: Record<string, string> = {
  not_allowed: 'The sender may not talk to the agent: they are no linked member who may write, and not in allowFrom.',
  over_quota: 'The sender was over their quota.',
  over_budget: "The day's budget of tokens or sends was used up.",
  paused: 'Staff had taken the thread from the agent.',
  empty: 'The message had nothing in it to read.',
  busy: 'The thread was busy, and its policy or its full queue turned the message away.',
  held: 'The thread was waiting for a decision on a request.',
  failed: 'The event could not be stored, and was set aside. It is among the failed work.',
  decision: 'It decided a request, and was no question to the agent.',
  command: 'It was a command, and no question to the agent.',
  said: 'It was written to the people in the thread, and not to the agent.',
};

const UNDER_WAY = {
  queued: 'It waits for earlier turns of its thread, or for a runner.',
  running: 'The agent is working on it.',
  waiting: 'It waits for someone to decide a request.',
};

const span = (from: Date, to: Date | null) => ({ at: from, ms: to && Math.max(0, +to - +from) });

function stepOf(entry: Entry): Step[] {
  if (entry.role === 'user') return [];
  const times = { at: entry.ran ? new Date(entry.ran.at) : null, ms: entry.ran?.ms ?? null };
  if (entry.role === 'assistant') {
    const tools = entry.toolCalls?.map(({ name }) => name).join(', ');
    return entry.ran || tools
      ? [{ kind: 'model', state: 'done', detail: tools ? `Called ${tools}` : 'Answered', ...times }]
      : [];
  }
  const state = entry.unsettled ? 'pending' : entry.isError ? 'failed' : 'done';
  const note = entry.unsettled
    ? ': no result yet'
    : entry.isError
      ? `: ${entry.text.slice(0, 200).toWellFormed()}`
      : '';
  return [{ kind: 'tool', state, detail: entry.name + note, ...times }];
}

function turnSteps({ message, turn, requests }: Way): Step[] {
  if (!turn || message.outcome in NO_TURN) return [];
  const { id, state, createdAt, startedAt, finishedAt, failure, transcript } = turn;
  const work = transcript.flatMap(stepOf);
  for (const { tool, code, outcome, askedAt, closedAt } of requests) {
    const later = work.findIndex(({ at }) => at && at > askedAt);
    work.splice(later < 0 ? work.length : later, 0, {
      kind: 'approval',
      state: outcome ? 'done' : 'pending',
      detail: `${tool} (${code}): ${outcome ?? 'open'}`,
      ...span(askedAt, closedAt),
    });
  }
  const detail = id === message.id ? (turn.retried ? 'Retried' : '') : 'Joined the turn that was running';
  const steps: Step[] = [
    { kind: 'queued', state: startedAt ? 'done' : 'pending', detail, ...span(createdAt, startedAt) },
    ...work,
  ];
  if (finishedAt)
    steps.push({
      kind: 'ended',
      state: failure ? 'failed' : 'done',
      detail: failure ?? state,
      ...span(finishedAt, null),
    });
  return steps;
}

export function stepsOf(way: Way): Step[] {
  const { sender, outcome, receivedAt, storedAt } = way.message;
  return [
    { kind: 'received', state: 'done', detail: `From ${(sender.user ?? sender).name}`, ...span(receivedAt, storedAt) },
    { kind: 'admitted', state: 'done', detail: outcome.replace('_', ' '), ...span(storedAt, null) },
    ...turnSteps(way),
    ...way.deliveries.map(({ kind, state, error, createdAt, finishedAt }): Step => ({
      kind: 'sent',
      state: state === 'sent' ? 'done' : state === 'failed' ? 'failed' : 'pending',
      detail: error && state !== 'sent' ? `${kind}: ${error}` : kind,
      ...span(createdAt, finishedAt),
    })),
  ];
}

/** Whether the message got its answer, and if not, why. */
export function verdictOf({ message: { outcome }, turn, requests, deliveries }: Way): Verdict {
  if (!turn || outcome in NO_TURN)
    return { state: outcome === 'failed' ? 'failed' : 'unanswered', reason: NO_TURN[outcome] ?? outcome };
  if (!turn.finishedAt) return { state: 'pending', reason: UNDER_WAY[turn.state as keyof typeof UNDER_WAY] };
  if (requests.some(({ outcome }) => !outcome)) return { state: 'pending', reason: UNDER_WAY.waiting };
  if (turn.state === 'failed') return { state: 'failed', reason: `The turn failed: ${turn.failure}.` };
  if (turn.state === 'cancelled')
    return {
      state: 'unanswered',
      reason: 'The turn was ended early: by a stop, a newer message or a request that was cancelled or expired.',
    };
  const unsent = deliveries.find(({ kind, state }) => kind === 'reply' && state !== 'sent');
  if (!unsent) return { state: 'answered', reason: null };
  const cause = unsent.error ? `: ${unsent.error}` : '.';
  return unsent.state === 'failed'
    ? { state: 'failed', reason: `The reply could not be sent${cause}` }
    : { state: 'pending', reason: `The reply is not sent yet${cause}` };
}
