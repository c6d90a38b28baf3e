import { ChannelFailure, type FetchFile, messageOf, retryAfterMs } from '@gatehouse/core';
import { type Dispatcher, request } from 'undici';

const MAX_REDIRECTS = 5;

export const fileFetcherOn =
  (dispatcher: Dispatcher): FetchFile =>
  async ({ url, headers, body: posted, signal }) => {
    const { origin } = new URL(url);
    let target = new URL(url);
    for (let redirects = 0; ; redirects++) {
      const { host } = target;
      const response = await request(target, {
        dispatcher,
        signal,
        method: posted === undefined ? 'GET' : 'POST',
        body: posted,
        headers: target.origin === origin ? headers : undefined,
      }).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error instanceof ChannelFailure
          ? error
          : new ChannelFailure('retry', `${host} cannot be reached: ${messageOf(error)}`);
      });
      const { statusCode: status, body } = response;
      if (status === 200) return { headers: response.headers, body };

      await body.dump();
      const { location } = response.headers;
      const next =
        posted === undefined && status < 400 && typeof location === 'string' ? URL.parse(location, target.href) : null;
      if (!next || !/^https?:$/.test(next.protocol) || redirects === MAX_REDIRECTS) {
        const kind = status === 429 || status >= 500 ? 'retry' : 'rejected';
        throw new ChannelFailure(kind, `${host} answered ${status} for a file`, {
          status,
          retryAfterMs: retryAfterMs(response.headers),
        });
      }
      target = next;
    }
  };
