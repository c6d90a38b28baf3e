import { Readable } from 'node:stream';
import { AgentFailure, isObject, messageOf, type ModelRequest } from '@gatehouse/core';
import { dispatcher } from '@gatehouse/http';
import { fetch as undiciFetch, request as undiciRequest, type RequestInit } from 'undici';
import { connectionFailure, httpFailure, reportedFailure, unreadableAnswer } from '../failures.js';
import { bodyWithFiles } from '../file-body.js';

async function post(url: string, init: RequestInit, request: ModelRequest) {
  const streamed = bodyWithFiles(init.body as string, request);
  // Following a redirect would hand the key's header to another host.
  if (!streamed) return undiciFetch(url, { ...init, dispatcher, redirect: 'manual' });
  // `fetch` keeps a copy of all that it streams.
  const headers = { ...(init.headers as Record<string, string>), ...streamed.headers };
  const answer = await undiciRequest(url, {
    method: 'POST',
    headers,
    body: streamed.body,
    dispatcher,
    signal: init.signal,
  });
  return new Response(Readable.toWeb(answer.body) as ReadableStream, {
    status: answer.statusCode,
    headers: answer.headers as Record<string, string>,
  });
}

/** Fetches on our own connections, and fails as every other model does unless an event stream begins. */
export const fetchFor = (request: ModelRequest) =>
  (async (url: string, init: RequestInit) => {
    const response = await post(url, init, request).catch((error: unknown) => {
      throw connectionFailure(rootCause(error), false);
    });
    if (response.ok && response.headers.get('content-type')?.includes('text/event-stream')) return response;

    const body = await response.text().catch(messageOf);
    throw response.ok
      ? unreadableAnswer(body)
      : httpFailure(response.status, Object.fromEntries(response.headers), body);
  }) as unknown as typeof fetch;

/** Goes by shape, since each provider package may bring its own copy of the SDK's error classes. */
export function failureOf(error: unknown): AgentFailure {
  if (error instanceof AgentFailure) return error;
  const { name, message, statusCode, type, data, responseBody, cause } = isObject(error) ? error : {};
  if (name === 'AI_JSONParseError' || name === 'AI_TypeValidationError') return unreadableAnswer(messageOf(error));
  if (cause) return connectionFailure(rootCause(error), true);
  const detail = JSON.stringify({ type, message, data: data ?? responseBody });
  return typeof statusCode === 'number' && statusCode >= 400
    ? httpFailure(statusCode, {}, detail)
    : reportedFailure(detail);
}

function rootCause(error: unknown): unknown {
  return isObject(error) && error.cause ? rootCause(error.cause) : error;
}
