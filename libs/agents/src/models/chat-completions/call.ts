import type { ModelSettings } from '@gatehouse/core';
import { dispatcher, publicDispatcher } from '@gatehouse/http';
import { bodyWithFiles } from '../file-body.js';
import { authorOf } from '../history.js';
import type { KeyedCall } from '../key.js';
import { Output } from '../output.js';
import { Completion } from './completion.js';
import { Exchange } from './exchange.js';
import { requestBody } from './request.js';

const HEADERS = { 'content-type': 'application/json', 'user-agent': 'gatehouse' };

export function chatCompletionsCall(settings: ModelSettings, { origin, pathname, search }: URL): KeyedCall {
  const path = `${pathname.replace(/\/+$/, '')}/chat/completions${search}`;
  const author = authorOf(settings);
  return (request, apiKey) =>
    new Promise((resolve, reject) => {
      const headers = apiKey ? { ...HEADERS, authorization: `Bearer ${apiKey}` } : HEADERS;
      const body = JSON.stringify(requestBody(settings, request));
      const streamed = bodyWithFiles(body, request);
      const completion = new Completion(new Output(request), author);
      (settings.reachesOnlyPublic ? publicDispatcher : dispatcher).dispatch(
        {
          origin,
          path,
          method: 'POST',
          headers: streamed ? { ...headers, ...streamed.headers } : headers,
          body: streamed?.body ?? body,
        },
        new Exchange(completion, request.signal, resolve, reject),
      );
    });
}
