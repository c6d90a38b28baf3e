import { AgentFailure, type AgentFailureDetails, messageOf } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';

const MAX_DETAIL_LENGTH = 1000;

/** `retryable` says that the agent surely did not take the request. */
export const failure = (what: string, detail?: string, more?: AgentFailureDetails): AgentFailure =>
  new AgentFailure(`the remote agent ${what}`, {
    ...more,
    detail: detail && redact(detail).slice(0, MAX_DETAIL_LENGTH),
  });

export const reported = (detail?: string): AgentFailure => failure('reported an error', detail);
export const brokeOff = (detail?: string): AgentFailure => failure('broke off before the end of its answer', detail);
export const lostRun = (): AgentFailure =>
  failure('was at work when its runner stopped, and cannot be rejoined', undefined, { midway: true });

/** Clients wrap what their `fetch` throws. Whatever else they throw is about what they were sent. */
export function failureOf(error: unknown): AgentFailure {
  for (let cause = error; cause instanceof Error; cause = cause.cause) if (cause instanceof AgentFailure) return cause;
  const detail = messageOf(error);
  return detail === 'terminated'
    ? brokeOff(detail)
    : failure('sent an error, or something that is not an answer', detail);
}
