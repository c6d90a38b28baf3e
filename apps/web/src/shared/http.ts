/** A refusal in the server's words. The status is 0 when the server was not reached. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface RequestOptions extends Omit<RequestInit, 'headers'> {
  /** Sent as the body, by POST unless `method` says otherwise. */
  json?: unknown;
  headers?: Record<string, string>;
}

export async function request(url: string, { json, ...options }: RequestOptions = {}): Promise<Response> {
  const init =
    json === undefined
      ? options
      : {
          method: 'POST',
          ...options,
          body: JSON.stringify(json),
          headers: { 'content-type': 'application/json', ...options.headers },
        };
  const response = await fetch(url, init).catch((error: unknown) => {
    throw options.signal?.aborted ? error : new HttpError(0, 'The server cannot be reached. Check your connection.');
  });
  if (response.ok) return response;
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new HttpError(response.status, error ?? `The server answered with status ${response.status}.`);
}

export async function requestJson<Answer>(url: string, options?: RequestOptions): Promise<Answer> {
  return (await (await request(url, options)).json()) as Answer;
}

/** Asking again will not change a refusal, but may get past an outage. */
export const isRefusal = (error: unknown): error is HttpError =>
  error instanceof HttpError && error.status >= 400 && error.status < 500;
