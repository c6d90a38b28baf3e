import {
  AgentFailure,
  backoffMs,
  type Delta,
  type Log,
  type Model,
  type ModelReply,
  type ModelRequest,
  pause,
} from '@gatehouse/core';

const RETRIES = 3;
const LONGEST_WAIT_MS = 60_000;

async function callOnce(model: Model, request: ModelRequest, stallSeconds: number): Promise<ModelReply> {
  const { signal } = request;
  signal.throwIfAborted();
  const call = new AbortController();
  const onAbort = () => call.abort(signal.reason);
  signal.addEventListener('abort', onAbort);
  const stall = setTimeout(
    () => call.abort(new AgentFailure(`the model was silent for ${stallSeconds} s`)),
    stallSeconds * 1000,
  );
  const onDelta = (delta: Delta) => {
    stall.refresh();
    request.onDelta(delta);
  };
  try {
    return await model.complete({ ...request, signal: call.signal, onDelta });
  } finally {
    clearTimeout(stall);
    signal.removeEventListener('abort', onAbort);
  }
}

/** Ends a call that stalls, and repeats one that failed before any output: after that, someone may have seen it. */
export async function callModel(
  model: Model,
  request: ModelRequest,
  stallSeconds: number,
  log: Log,
): Promise<ModelReply> {
  let hasOutput = false;
  const onDelta = (delta: Delta) => {
    hasOutput = true;
    request.onDelta(delta);
  };
  for (let failures = 1; ; failures++) {
    try {
      return await callOnce(model, { ...request, onDelta }, stallSeconds);
    } catch (error) {
      if (!(error instanceof AgentFailure) || !error.details.retryable || hasOutput || failures > RETRIES) throw error;
      const waitMs = error.details.retryAfterMs ?? backoffMs(failures, 500, LONGEST_WAIT_MS);
      if (waitMs > LONGEST_WAIT_MS) throw error;
      log.warn({ error: error.message, waitMs }, 'A model call failed; trying again');
      await pause(waitMs, request.signal);
    }
  }
}
