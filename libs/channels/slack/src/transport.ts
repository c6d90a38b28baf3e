import {
  type ChannelContext,
  ChannelFailure,
  type FailureDetails,
  type Headers,
  type HttpResponse,
  isObject,
  NeedsOperator,
  parseJson,
  retryAfterMs,
} from '@gatehouse/core';
import { descriptor, type Settings } from './descriptor.js';

export type Params = Record<string, string | number | boolean | object | undefined>;

export type WebApi = <Answer = object>(
  method: string,
  params?: Params,
  options?: { token?: string; signal?: AbortSignal },
) => Promise<Answer & { headers: Headers }>;

export interface Client extends ChannelContext<Settings> {
  api: WebApi;
}

/** A request that Slack read and refused, with its code. */
export class Rejection extends ChannelFailure {
  constructor(
    message: string,
    readonly code: string,
  ) {
    super('rejected', message);
  }
}

const BAD_CREDENTIALS = new Set([
  'invalid_auth',
  'not_authed',
  'account_inactive',
  'token_revoked',
  'token_expired',
  'invalid_app_id',
  'not_allowed_token_type',
  'invalid_refresh_token',
]);
const MAY_HAVE_LANDED = new Set(['internal_error', 'fatal_error', 'request_timeout', 'service_unavailable']);
const RATE_LIMITED = new Set(['ratelimited', 'rate_limited']);
const TOKEN = /\b(?:xox[a-z]|xapp)[.-][\w.%-]+/g;

/** The workspace lacks a feature, and will go on lacking it. */
export const NO_SUCH_FEATURE = ['not_supported', 'feature_not_enabled', 'paid_only', 'unknown_method'];

export const isRejected = (error: unknown, ...codes: string[]): error is Rejection =>
  error instanceof Rejection && codes.includes(error.code);

export const unsupported = ({ message }: Error, details: FailureDetails) =>
  new ChannelFailure('unsupported', message, details);

export const clientOf = (context: ChannelContext<Settings>): Client => ({
  ...context,
  api: webApiOf(context, () => context.credential('botToken')),
});

export function webApiOf({ http, settings }: Pick<Client, 'http' | 'settings'>, usualToken: () => string): WebApi {
  return async <Answer>(...[method, params = {}, { token = usualToken(), signal } = {}]: Parameters<WebApi>) => {
    const response = await http({
      method: 'POST',
      url: `${settings.apiBaseUrl}/${method}`,
      // Every method takes a form, and only some take JSON.
      headers: { 'content-type': 'application/x-www-form-urlencoded', ...(token && bearer(token)) },
      body: formOf(params),
      signal,
    });
    const answer = parseJson(response.text);
    if (isObject(answer) && answer.ok === true) return { ...(answer as Answer), headers: response.headers };
    throw classify(method, response, isObject(answer) ? answer : {});
  };
}

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

function formOf(params: Params): string {
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) {
    if (value !== undefined) form.set(name, typeof value === 'string' ? value : JSON.stringify(value));
  }
  return form.toString();
}

/** What an answer's status alone tells: a rate limit, or a fault of the server. */
export function passingFailure({ status, headers }: HttpResponse, cause: string): ChannelFailure | undefined {
  if (status === 429) return new ChannelFailure('retry', cause, { retryAfterMs: retryAfterMs(headers) });
  return status >= 500 ? new ChannelFailure('uncertain', cause) : undefined;
}

function classify(method: string, response: HttpResponse, answer: Record<string, unknown>): ChannelFailure {
  const code = typeof answer.error === 'string' ? answer.error : '';
  const cause = `Slack answered ${method} with ${code || response.status}${detailsIn(answer)}`.replace(
    TOKEN,
    '[token]',
  );
  const passing = passingFailure(RATE_LIMITED.has(code) ? { ...response, status: 429 } : response, cause);
  if (passing) return passing;
  if (MAY_HAVE_LANDED.has(code) || (!code && response.status < 300)) return new ChannelFailure('uncertain', cause);
  if (!code) return new NeedsOperator(cause, 'Check apiBaseUrl, and any proxy on the way.');

  // A scope that one call lacks costs that call. Without the socket's, nothing works.
  const opensSocket = method === 'apps.connections.open';
  if (!BAD_CREDENTIALS.has(code) && !(opensSocket && code === 'missing_scope')) return new Rejection(cause, code);
  const isConfiguring = /^(?:tooling|apps\.manifest)\./.test(method);
  const blamed = opensSocket ? 'appToken' : isConfiguring ? 'configRefreshToken' : 'botToken';
  const field = descriptor.credentials.find(({ id }) => id === blamed);
  return new NeedsOperator(cause, `Check the ${field?.label.toLowerCase()}. ${field?.hint}`);
}

function detailsIn({ needed, errors, response_metadata: metadata }: Record<string, unknown>): string {
  const details = [
    typeof needed === 'string' && `it needs ${needed}`,
    ...[errors].flat().map((error) => (isObject(error) ? [error.pointer, error.message].join(' ').trim() : error)),
    ...(isObject(metadata) ? [metadata.messages].flat() : []),
  ].filter((detail) => typeof detail === 'string');
  return details.length > 0 ? ` (${details.join('; ').slice(0, 500)})` : '';
}
