export type Headers = Record<string, string | string[] | undefined>;

export interface HttpRequest {
  method: 'GET' | 'POST' | 'PATCH' | 'PUT' | 'DELETE';
  url: string;
  headers?: Record<string, string>;
  /** Give a stream's length in `content-length`. */
  body?: string | AsyncIterable<Uint8Array>;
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

/** A request whose answer is read as it comes. It follows redirects, and sends `headers` to the first origin alone. */
export type FetchFile = (request: {
  url: string;
  headers?: Record<string, string>;
  /** Makes it a POST, which follows no redirect. */
  body?: string;
  signal: AbortSignal;
}) => Promise<{ headers: Headers; body: AsyncIterable<Uint8Array> }>;

/** For the whole of a `send`, however many calls it makes. */
export const SEND_TIMEOUT_MS = 10_000;
export const FILE_TIMEOUT_MS = 120_000;

/** A `Retry-After` header, given in seconds or as a date, in milliseconds. */
export function retryAfterMs(headers: Headers): number | undefined {
  const value = headers['retry-after'];
  if (typeof value !== 'string') return undefined;
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000;
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
