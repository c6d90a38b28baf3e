import {
  ChannelFailure,
  type HttpRequest,
  type HttpResponse,
  isObject,
  multipart,
  NeedsOperator,
  type OutgoingFile,
  parseJson,
  pause,
  retryAfterMs,
} from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import type { Context } from './descriptor.js';

const USER_AGENT = 'DiscordBot (gatehouse, 1)';
const LONGEST_WAIT_IN_PLACE_MS = 10_000;
// These carry an interaction's token in place of the bot's.
const TOKEN_PATH = /^(\/(?:interactions|webhooks)\/\d+\/)([^/?]+)/;

export const TOKEN_FIX = 'Check the bot token: the Developer Portal makes a new one under Bot > Reset Token.';

interface CallOptions extends Pick<HttpRequest, 'signal' | 'timeoutMs'> {
  json?: object;
  files?: OutgoingFile[];
}

export type Api = <Answer>(method: HttpRequest['method'], path: string, options?: CallOptions) => Promise<Answer>;

/** A request that Discord read and refused. */
export class Rejection extends ChannelFailure {
  constructor(
    message: string,
    readonly status: number,
    readonly code?: number,
  ) {
    super('rejected', message);
  }
}

export function createApi(context: Context): Api {
  // Discord blocks an address that runs into too many limits, so a route that it calls spent is left alone.
  const spent = new LRUCache<string, true>({ maxSize: 1000, sizeCalculation: () => 1, ttl: 1 });

  return async <Answer>(method: HttpRequest['method'], path: string, options: CallOptions = {}) => {
    const { json, files, ...limits } = options;
    const route = `${method} ${path.replace(TOKEN_PATH, '$1…').replace(/\?.*/, '')}`;
    const bucket = route.replace(/\/messages\/\d+/, '/messages/…');
    const interactionToken = TOKEN_PATH.exec(path)?.[2];
    const waitMs = Math.ceil(spent.getRemainingTTL(bucket));
    if (waitMs > 0) throw new ChannelFailure('retry', `Discord's limit on ${route} is spent`, { retryAfterMs: waitMs });

    const token = interactionToken ?? context.credential('botToken');
    const { headers, body } = contentOf(json, files);
    const response = await context.http({
      method,
      url: context.settings.apiBaseUrl + path,
      headers: { ...headers, 'user-agent': USER_AGENT, ...(!interactionToken && { authorization: `Bot ${token}` }) },
      body,
      ...limits,
    });

    const resetMs = Math.ceil(Number(response.headers['x-ratelimit-reset-after']) * 1000);
    if (!interactionToken && response.headers['x-ratelimit-remaining'] === '0' && resetMs > 0) {
      spent.set(bucket, true, { ttl: resetMs });
    }
    const answer = parseJson(response.text);
    if (response.status === 204 || (response.status < 300 && answer)) return answer as Answer;
    throw classify(route, response, isObject(answer) ? answer : {}, token, !interactionToken);
  };
}

function contentOf(json?: object, files?: OutgoingFile[]): Pick<HttpRequest, 'headers' | 'body'> {
  if (!json) return {};
  const body = JSON.stringify(json);
  if (!files?.length) return { headers: { 'content-type': 'application/json' }, body };
  return multipart({ payload_json: body, ...Object.fromEntries(files.map((file, n) => [`files[${n}]`, file])) });
}

function classify(
  route: string,
  { status, headers }: HttpResponse,
  error: Record<string, unknown>,
  token: string,
  isBotToken: boolean,
): ChannelFailure {
  const code = typeof error.code === 'number' ? error.code : undefined;
  const words = typeof error.message === 'string' ? error.message.replaceAll(token, '[token]') : undefined;
  const cause = `Discord answered ${route} with ${status} (${words ?? 'not an answer of its API'}${code ? `, code ${code}` : ''})`;

  if (status === 429) {
    return new ChannelFailure('retry', cause, {
      retryAfterMs: typeof error.retry_after === 'number' ? Math.ceil(error.retry_after * 1000) : retryAfterMs(headers),
      // One with no words comes from the edge, which has blocked our address.
      wholeConnection: error.global === true || !words,
    });
  }
  if (status >= 500 || status < 300) return new ChannelFailure('uncertain', cause);
  if (status === 401 && isBotToken) return new NeedsOperator(cause, TOKEN_FIX);
  if (status !== 413 && (!words || (status === 404 && !code))) {
    return new NeedsOperator(cause, 'Check apiBaseUrl, and any proxy on the way.');
  }
  return new Rejection(cause, status, code);
}

/** All its calls together end within the time. */
export function within(ms: number, api: Api): Api {
  const deadline = performance.now() + ms;
  return (method, path, options) =>
    api(method, path, { ...options, timeoutMs: Math.max(1, Math.round(deadline - performance.now())) });
}

/** For a listener, which has nobody to hand a short rate limit to but by dropping its connection. */
export function patient(api: Api, signal: AbortSignal): Api {
  return async <Answer>(method: HttpRequest['method'], path: string, options?: CallOptions) => {
    for (;;) {
      try {
        return await api<Answer>(method, path, { ...options, signal });
      } catch (error) {
        const waitMs = error instanceof ChannelFailure ? error.details.retryAfterMs : undefined;
        if (!waitMs || waitMs > LONGEST_WAIT_IN_PLACE_MS || signal.aborted) throw error;
        await pause(waitMs, signal);
      }
    }
  };
}

/** For `catch`, where a refusal only means that there is nothing to be had. */
export function unlessRejected(error: unknown): undefined {
  if (error instanceof Rejection) return undefined;
  throw error;
}
