export type Headers = Record<string, string | string[] | undefined>;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';
  url: string;
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
  /** For the whole exchange. `SEND_TIMEOUT_MS` unless given. */
  timeoutMs?: number;
}

export interface HttpResponse {
  status: number;
  headers: Headers;
  text: string;
}

/**
 * Resolves for every status, and follows no redirect. With no whole answer it throws a `ChannelFailure`:
 * `retry` when the request never left, else `uncertain`. Its errors name the host, and never the path.
 */
export type HttpClient = (request: HttpRequest) => Promise<HttpResponse>;

export const SEND_TIMEOUT_MS = 10_000;

/** A `Retry-After` header, given in seconds or as a date, in milliseconds. */
export function retryAfterMs(headers: Headers): number | undefined {
  const value = headers['retry-after'];
  if (typeof value !== 'string') return undefined;
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
