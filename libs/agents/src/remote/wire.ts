import { headersOf, type Secret } from '@gatehouse/config';
import { backoffMs, codeOf, messageOf, pause } from '@gatehouse/core';
import { dispatcher } from '@gatehouse/http';
import { fetch, type RequestInit as UndiciInit } from 'undici';
import { failure } from './failures.js';

const RETRIES = 3;
const NEVER_LEFT = new Set([
  'ECONNREFUSED',
  'ENOTFOUND',
  'EAI_AGAIN',
  'EHOSTUNREACH',
  'ENETUNREACH',
  'UND_ERR_CONNECT_TIMEOUT',
]);
const REFUSALS: Record<number, string> = {
  401: 'refused our credentials',
  403: 'refused our credentials',
  404: 'has no such URL, assistant or run',
  429: 'is limiting our rate',
};

/** The one way to a remote agent. It reaches the configured origin and no other, whatever a card or a redirect says. */
export class Wire {
  private readonly origin: string;

  constructor(
    url: string,
    private readonly headers?: Secret,
  ) {
    this.origin = new URL(url).origin;
  }

  /** For a client. Any status but success is a failure. Only a request that surely had no effect is repeated. */
  fetchUntil(ended: AbortSignal): typeof globalThis.fetch {
    return async (url, init) => {
      const signal = init?.signal ? AbortSignal.any([ended, init.signal]) : ended;
      for (let failures = 1; ; failures++) {
        try {
          return await this.check(await this.send(url instanceof Request ? url.url : url, { ...init, signal }));
        } catch (error) {
          const { details } = error as { details?: { retryable?: boolean } };
          if (!details?.retryable || failures > RETRIES) throw error;
          await pause(backoffMs(failures, 500, 2000), signal);
        }
      }
    };
  }

  checkOrigin(url: string | URL): void {
    const { origin } = new URL(url);
    if (origin !== this.origin) throw failure('points to another host than the one in its url', `It names ${origin}.`);
  }

  async send(url: string | URL, init: RequestInit): Promise<Response> {
    this.checkOrigin(url);
    const headers = new Headers(init.headers);
    try {
      for (const [name, value] of headersOf(this.headers)) headers.set(name, value);
    } catch (error) {
      throw failure('was not called, since its headers cannot be used', messageOf(error));
    }
    try {
      const options = { ...(init as UndiciInit), headers: [...headers], redirect: 'manual' as const, dispatcher };
      return (await fetch(url, options)) as unknown as Response;
    } catch (error) {
      init.signal?.throwIfAborted();
      const cause = (error as Error).cause ?? error;
      throw failure('cannot be reached', messageOf(cause), { retryable: NEVER_LEFT.has(codeOf(cause) ?? '') });
    }
  }

  async check(response: Response): Promise<Response> {
    const { ok, status } = response;
    if (ok) return response;
    const usual = status < 400 ? 'redirects elsewhere; check its url' : status < 500 ? 'refused the request' : 'failed';
    const detail = await response.text().catch(() => undefined);
    throw failure(`${REFUSALS[status] ?? usual} (${status})`, detail, { retryable: status === 429 });
  }
}
