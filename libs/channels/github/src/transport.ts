import {
  type ChannelContext,
  ChannelFailure,
  type Headers,
  type HttpRequest,
  type HttpResponse,
  isObject,
  type JsonObject,
  parseJson,
  retryAfterMs,
} from '@gatehouse/core';
import type { Settings } from './descriptor.js';

const REDIRECTS = new Set([301, 302, 307, 308]);
const MAX_REDIRECTS = 3;
const DEFAULT_WAIT_MS = 60_000;
const MIN_WAIT_MS = 1000;
const MAX_REASON_LENGTH = 300;
const SLOW_DOWN = /rate limit|abuse|submitted too quickly/i;

/** Resolves only for a 2xx answer. */
export type Api = (method: HttpRequest['method'], path: string, body?: JsonObject) => Promise<HttpResponse>;

export function createApi(context: ChannelContext<Settings>): Api {
  const base = new URL(context.settings.apiBaseUrl).href.replace(/\/+$/, '');

  /** A renamed repository redirects, and the call has had no effect. The token goes nowhere but to the API. */
  function redirectTarget({ headers: { location } }: HttpResponse, from: string): string {
    const target = typeof location === 'string' ? URL.parse(location, from)?.href : undefined;
    if (target?.startsWith(`${base}/`)) return target;
    throw new ChannelFailure('rejected', 'GitHub redirected the call away from apiBaseUrl. Check that setting.');
  }

  return async (method, path, json) => {
    const body = json && JSON.stringify(json);
    const headers = {
      accept: 'application/vnd.github+json',
      authorization: `Bearer ${context.credential('token')}`,
      'content-type': 'application/json',
      'user-agent': 'Gatehouse',
      'x-github-api-version': '2022-11-28',
    };
    let url = base + path;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await context.http({ method, url, headers, body });
      if (response.status >= 200 && response.status < 300) return response;
      if (!REDIRECTS.has(response.status)) throw classify(response, method);
      url = redirectTarget(response, url);
    }
    throw new ChannelFailure('rejected', `GitHub redirected the call more than ${MAX_REDIRECTS} times.`);
  };
}

function classify({ status, headers, text }: HttpResponse, method: HttpRequest['method']): ChannelFailure {
  const reason = reasonOf(text);
  const message = `GitHub answered ${status}${reason && `: ${reason}`}`;
  const statedWaitMs = retryAfterMs(headers) ?? msUntilReset(headers);

  const isLimited =
    status === 429 ||
    (status === 403 && statedWaitMs !== undefined) ||
    ((status === 403 || status === 422) && SLOW_DOWN.test(reason));
  if (isLimited) {
    // The limits count by account, and GitHub may ban one that keeps calling.
    return new ChannelFailure('retry', message, {
      retryAfterMs: statedWaitMs ?? DEFAULT_WAIT_MS,
      wholeConnection: true,
    });
  }
  if (status === 401 || (status === 403 && /suspended/i.test(reason))) {
    return new ChannelFailure('credentials', `${message}. Check that the token is valid and has not expired.`);
  }
  if (status >= 500) return new ChannelFailure(method === 'GET' ? 'retry' : 'uncertain', message);
  return new ChannelFailure(status === 408 ? 'retry' : 'rejected', message);
}

function msUntilReset(headers: Headers): number | undefined {
  if (headers['x-ratelimit-remaining'] !== '0') return undefined;
  const ms = Number(headers['x-ratelimit-reset']) * 1000 - Date.now();
  return Number.isFinite(ms) ? Math.max(ms, MIN_WAIT_MS) : DEFAULT_WAIT_MS;
}

/** Only GitHub's own fields: a proxy's error page might echo the request, token and all. */
function reasonOf(text: string): string {
  const body = parseJson(text);
  if (!isObject(body)) return '';
  const errors: unknown[] = Array.isArray(body.errors) ? body.errors : [];
  return [body.message, ...errors.map((error) => (isObject(error) ? (error.message ?? error.code) : error))]
    .filter((reason) => typeof reason === 'string')
    .join('; ')
    .slice(0, MAX_REASON_LENGTH);
}
