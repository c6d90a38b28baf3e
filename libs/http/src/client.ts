import { Readable } from 'node:stream';
import { ChannelFailure, type Headers, type HttpClient, messageOf, SEND_TIMEOUT_MS } from '@gatehouse/core';
import { Agent, type Dispatcher } from 'undici';

const MAX_RESPONSE_BYTES = 32 * 1024 * 1024;

/** Callers set their own time limits. */
export const AGENT_OPTIONS = {
  headersTimeout: 0,
  bodyTimeout: 0,
  maxResponseSize: MAX_RESPONSE_BYTES,
  allowH2: false,
};

/** Keep-alive connections for every outgoing call. */
export const dispatcher: Dispatcher = new Agent(AGENT_OPTIONS);

// Dispatching with a handler builds no stream for the body, and tells us whether the request ever left.
export const httpClientOn =
  (through: Dispatcher): HttpClient =>
  ({ method, url, headers, body, signal, timeoutMs = SEND_TIMEOUT_MS }) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const { origin, host, pathname, search } = new URL(url);
      const chunks: Buffer[] = [];
      let head: { status: number; headers: Headers };
      let request: Dispatcher.DispatchController | undefined;
      let failure: Error | undefined;

      const release = () => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', onAbort);
      };
      const fail = (error: Error) => {
        if (failure) return;
        failure = error;
        release();
        request?.abort(error);
        reject(error);
      };
      const noAnswer = (cause: string) =>
        fail(
          request
            ? new ChannelFailure('uncertain', `${host} did not answer: ${cause}`, { timedOut: true })
            : new ChannelFailure('retry', `${host} cannot be reached: ${cause}`),
        );
      const onAbort = () => fail(signal?.reason as Error);
      const timer = setTimeout(noAnswer, timeoutMs, `nothing within ${timeoutMs / 1000} s`);
      signal?.addEventListener('abort', onAbort);

      through.dispatch(
        {
          origin,
          path: pathname + search,
          method,
          headers,
          body: typeof body === 'object' ? Readable.from(body) : body,
        },
        {
          onRequestStart(controller) {
            request = controller;
            if (failure) controller.abort(failure);
          },
          onResponseStart(_, status, responseHeaders) {
            head = { status, headers: responseHeaders };
          },
          onResponseData(_, chunk) {
            chunks.push(chunk);
          },
          onResponseEnd() {
            release();
            resolve({ ...head, text: Buffer.concat(chunks).toString() });
          },
          onResponseError: (_, error) => (error instanceof ChannelFailure ? fail(error) : noAnswer(messageOf(error))),
        },
      );
    });

export const http = httpClientOn(dispatcher);
