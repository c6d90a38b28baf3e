import { AgentFailure, codeOf, type Headers, messageOf, retryAfterMs } from '@gatehouse/core';

/** Causes that vendors report under a status with another meaning, 400 or 429. No retry mends them. */
const CAUSE_BY_WORDS: [RegExp, string][] = [
  [/API_KEY_INVALID/, 'the model refused the API key'],
  [
    /insufficient_quota|billing_hard_limit|billing_error|credit balance is too low|"quotaId":\s*"\w*PerDay/,
    "the model's quota or credit is used up",
  ],
  [
    /context_length_exceeded|maximum context length|exceeds? the available context|prompt is too long|input token count/,
    'the conversation is too long for the model',
  ],
];

const CAUSE_BY_STATUS: Record<number, string> = {
  401: 'the model refused the API key',
  402: "the model's quota or credit is used up",
  403: 'the API key may not use this model',
  404: "the model's name or base URL is wrong",
  408: "the model's server timed out",
  409: "the model's server is busy",
  413: 'the conversation is too long for the model',
  429: 'the model is limiting our rate',
};

// Google gives its wait in the body, and sends no Retry-After.
const RETRY_DELAY = /"retryDelay":\s*"(\d+(?:\.\d+)?)s"/;

export function httpFailure(status: number, headers: Headers, detail: string): AgentFailure {
  const lastingCause = status < 500 ? causeInWords(detail) : undefined;
  const message = `${lastingCause ?? causeOfStatus(status)} (${status})`;
  const retryable = !lastingCause && (status >= 500 || status === 408 || status === 409 || status === 429);
  if (!retryable) return new AgentFailure(message, { retryable, detail });

  const seconds = RETRY_DELAY.exec(detail)?.[1];
  const waitMs = retryAfterMs(headers) ?? (seconds ? Number(seconds) * 1000 : undefined);
  return new AgentFailure(message, { retryable, retryAfterMs: waitMs, detail });
}

/** An error that came after HTTP 200, with no status to say that it will pass. */
export function reportedFailure(error: unknown): AgentFailure {
  const detail = typeof error === 'string' ? error : JSON.stringify(error);
  return new AgentFailure(causeInWords(detail) ?? 'the model reported an error while answering', {
    retryable: false,
    detail,
  });
}

export function connectionFailure(error: unknown, answering: boolean): AgentFailure {
  if (codeOf(error) === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') return endlessAnswer();
  const detail = messageOf(error);
  if (answering) return incompleteAnswer(detail);
  return new AgentFailure("the model's server cannot be reached", { retryable: true, detail });
}

export function incompleteAnswer(detail?: string): AgentFailure {
  return new AgentFailure("the model's answer broke off before its end", { retryable: true, detail });
}

export function unreadableAnswer(detail: string): AgentFailure {
  return new AgentFailure("the model's server sent something that is not an answer; check the base URL", {
    retryable: false,
    detail,
  });
}

export function endlessAnswer(): AgentFailure {
  return new AgentFailure("the model's answer is too large", { retryable: false });
}

export function filteredAnswer(detail?: string): AgentFailure {
  return new AgentFailure("the model's content filter stopped the answer", { retryable: false, detail });
}

function causeInWords(detail: string): string | undefined {
  return CAUSE_BY_WORDS.find(([words]) => words.test(detail))?.[1];
}

function causeOfStatus(status: number): string {
  if (status >= 500) return "the model's server failed";
  if (status < 400) return "the model's server redirects elsewhere; check the base URL";
  return CAUSE_BY_STATUS[status] ?? 'the model refused the request';
}
