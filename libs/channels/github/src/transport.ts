import {
  type ChannelContext,
  ChannelFailure,
  type Headers,
  type HttpRequest,
  type HttpResponse,
  isObject,
  type JsonObject,
  NeedsOperator,
  parseJson,
  retryAfterMs,
  SEND_TIMEOUT_MS,
} from '@gatehouse/core';
import { z } from 'zod';
import type { Settings } from './descriptor.js';

const REDIRECTS = new Set([301, 302, 307, 308]);
const MAX_REDIRECTS = 3;
const DEFAULT_WAIT_MS = 60_000;
const MIN_WAIT_MS = 1000;
const MAX_REASON_LENGTH = 300;
const SLOW_DOWN = /rate limit|abuse|submitted too quickly/i;

/** Resolves only for a 2xx answer. */
export type Api = (method: HttpRequest['method'], path: string, options?: CallOptions) => Promise<HttpResponse>;

interface CallOptions {
  body?: JsonObject;
  signal?: AbortSignal;
  /** By `performance.now()`, for the call with its redirects. */
  deadline?: number;
}

export const GRAPHQL = '/graphql';

export class Unauthorized extends NeedsOperator {}

class NotFound extends ChannelFailure {}

/** Makes an `Api` from a token, and from what to tell the operator when GitHub refuses that. */
export function createCaller(
  context: ChannelContext<Settings>,
): (token: () => string | Promise<string>, fix: string) => Api {
  const base = new URL(context.settings.apiBaseUrl).href.replace(/\/+$/, '');

  /** A renamed repository redirects, and the call has had no effect. The token goes nowhere but to the API. */
  function redirectTarget({ headers: { location } }: HttpResponse, from: string): string {
    const target = typeof location === 'string' ? URL.parse(location, from)?.href : undefined;
    if (target?.startsWith(`${base}/`)) return target;
    throw new ChannelFailure('rejected', 'GitHub redirected the call away from apiBaseUrl. Check that setting.');
  }

  return (token, fix) =>
    async (method, path, options = {}) => {
      const { body: json, signal, deadline = performance.now() + SEND_TIMEOUT_MS } = options;
      const body = json && JSON.stringify(json);
      const headers = {
        accept: 'application/vnd.github+json',
        authorization: `Bearer ${await token()}`,
        'content-type': 'application/json',
        'user-agent': 'Gatehouse',
        'x-github-api-version': '2022-11-28',
      };
      // Enterprise Server has GraphQL beside the REST API, and not under it.
      let url = (path === GRAPHQL ? base.replace(/\/v3$/, '') : base) + path;
      for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        const timeoutMs = Math.round((deadline - performance.now()) / 100) * 100;
        if (timeoutMs <= 0) throw new ChannelFailure('retry', 'GitHub answered too slowly.');
        const response = await context.http({ method, url, headers, body, signal, timeoutMs });
        if (response.status >= 200 && response.status < 300) return response;
        if (!REDIRECTS.has(response.status)) throw classify(response, method, fix);
        url = redirectTarget(response, url);
      }
      throw new ChannelFailure('rejected', `GitHub redirected the call more than ${MAX_REDIRECTS} times.`);
    };
}

export function read<Answer>(
  schema: z.ZodType<Answer>,
  { status, text }: HttpResponse,
  reviver?: Parameters<typeof JSON.parse>[1],
): Answer {
  try {
    return schema.parse(JSON.parse(text, reviver));
  } catch {
    throw new ChannelFailure('uncertain', `GitHub answered ${status} with a body that cannot be read.`);
  }
}

const exceptWhen = (isExpected: (error: unknown) => boolean) => (call: Promise<HttpResponse>) =>
  call.catch((error: unknown) => {
    if (isExpected(error)) return undefined;
    throw error;
  });

/** Undefined for a 404. */
export const ifThere = exceptWhen((error) => error instanceof NotFound);
/** Undefined for any refusal that will last. */
export const unlessRefused = exceptWhen((error) => error instanceof ChannelFailure && error.kind === 'rejected');

export const toTimestamp = (ms: number): string => `${new Date(ms).toISOString().slice(0, 19)}Z`;

/** Only the query of the link. Its URL would go around a proxy at apiBaseUrl. */
export function nextPageOf({ headers }: HttpResponse): URLSearchParams | undefined {
  const url = /<([^>]*)>; *rel="next"/.exec(String(headers.link))?.[1];
  return url === undefined ? undefined : new URLSearchParams(url.split('?')[1]);
}

/** The items of every page of a list. `path` has a query already. */
export async function* pages(get: (path: string) => Promise<HttpResponse>, path: string): AsyncGenerator {
  for (let page = 1; ; page++) {
    const response = await get(`${path}&per_page=100&page=${page}`);
    const items = read(z.array(z.unknown()), response);
    yield* items;
    if (items.length === 0 || !nextPageOf(response)) return;
  }
}

function classify({ status, headers, text }: HttpResponse, method: HttpRequest['method'], fix: string): ChannelFailure {
  const reason = reasonOf(text);
  const message = `GitHub answered ${status}${reason && `: ${reason}`}`;
  const statedWaitMs =
    retryAfterMs(headers) ?? (headers['x-ratelimit-remaining'] === '0' ? msUntilReset(headers) : undefined);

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
  if (status === 401) return new Unauthorized(message, fix);
  // One suspended installation says nothing of the App's others.
  if (status === 403 && /suspended/i.test(reason) && !/installation/i.test(reason))
    return new NeedsOperator(message, fix);
  if (status === 404) return new NotFound('rejected', message);
  if (status >= 500) return new ChannelFailure(method === 'GET' ? 'retry' : 'uncertain', message);
  return new ChannelFailure(status === 408 ? 'retry' : 'rejected', message);
}

export function msUntilReset(headers: Headers): number {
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
