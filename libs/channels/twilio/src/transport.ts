import {
  type ChannelContext,
  ChannelFailure,
  type HttpResponse,
  isObject,
  NeedsOperator,
  parseJson,
  retryAfterMs,
} from '@gatehouse/core';
import type { Settings } from './descriptor.js';

export type Params = Record<string, string | number | undefined>;

/** A message in Twilio's log. */
export interface LoggedMessage {
  sid: string;
  direction: string;
  status: string;
  from: string | null;
  to: string;
  body: string | null;
  num_media: string;
  messaging_service_sid: string | null;
  date_created: string;
  date_sent: string | null;
}

/** A request that Twilio read and refused. */
export class Rejection extends ChannelFailure {
  constructor(
    message: string,
    readonly code?: number,
  ) {
    super('rejected', message);
  }
}

const QUEUE_FULL = 21_611;
const CHECK_FROM = 'Check that the phone number belongs to this account, and is written as +15550100.';
const CHECK_SERVICE = 'Check messagingServiceSid, and that the service has a number.';
const SET_UP_FIXES: Record<number, string> = {
  21_212: CHECK_FROM,
  21_659: CHECK_FROM,
  21_660: CHECK_FROM,
  21_701: CHECK_SERVICE,
  21_704: CHECK_SERVICE,
};

export const basicAuth = (user: string, secret: string): string =>
  `Basic ${Buffer.from(`${user}:${secret}`).toString('base64')}`;

function formOf(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined);
  return new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
}

/** One account's REST API. A `resource` is what follows the account's own path. */
export class Api {
  constructor(private readonly context: ChannelContext<Settings>) {}

  get accountSid(): string {
    return this.context.credential('accountSid');
  }

  /** Operators also write it as the Console shows it. */
  get number(): string {
    return this.context.credential('from').replace(/[\s().-]/g, '');
  }

  get authorization(): string {
    const key = this.context.optionalCredential('apiKeySid');
    return key
      ? basicAuth(key, this.context.credential('apiKeySecret'))
      : basicAuth(this.accountSid, this.context.credential('authToken'));
  }

  urlOf(resource: string): string {
    return `${this.context.settings.apiBaseUrl}/2010-04-01/Accounts/${this.accountSid}${resource}`;
  }

  get<Result>(resource: string, query: Params, options?: { signal?: AbortSignal; authorization?: string }) {
    return this.read<Result>(`${this.urlOf(resource)}?${formOf(query)}`, options);
  }

  async post<Result>(resource: string, form: Params): Promise<Result> {
    const headers = { authorization: this.authorization, 'content-type': 'application/x-www-form-urlencoded' };
    return resultOf(
      await this.context.http({ method: 'POST', url: this.urlOf(resource), headers, body: formOf(form) }),
    );
  }

  /** The messages that match, newest first, in whole pages until one reaches back before `from`. */
  async messagesBackTo(from: number, query: Params, signal?: AbortSignal): Promise<LoggedMessage[]> {
    type Page = { messages?: LoggedMessage[]; next_page_uri?: string | null };
    const found: LoggedMessage[] = [];
    let page = await this.get<Page>('/Messages.json', { ...query, PageSize: 100 }, { signal });
    for (;;) {
      const { messages, next_page_uri: next } = page;
      if (!Array.isArray(messages)) throw new ChannelFailure('retry', 'Twilio answered with no list of messages');
      found.push(...messages);
      // The log is in the order of `date_sent`, which a queued message lacks.
      if (!next?.startsWith('/') || Date.parse(messages.at(-1)?.date_sent ?? '') < from) return found;
      page = await this.read<Page>(this.context.settings.apiBaseUrl + next, { signal });
    }
  }

  private async read<Result>(url: string, options: { signal?: AbortSignal; authorization?: string } = {}) {
    const { signal, authorization = this.authorization } = options;
    return resultOf<Result>(await this.context.http({ method: 'GET', url, headers: { authorization }, signal }));
  }
}

function resultOf<Result>({ status, headers, text }: HttpResponse): Result {
  const answer = parseJson(text);
  if (status < 300 && isObject(answer)) return answer as Result;

  const { code, message } = (isObject(answer) ? answer : {}) as { code?: number; message?: string };
  const cause = `Twilio answered ${status} (${code ? `${code}: ${message}` : 'not an answer of its API'})`;
  if (status === 429 || code === QUEUE_FULL) {
    throw new ChannelFailure('retry', cause, { retryAfterMs: retryAfterMs(headers), wholeConnection: true });
  }
  if (status >= 500 || status < 300) throw new ChannelFailure('uncertain', cause);
  if (status === 401) {
    throw new NeedsOperator(cause, 'Check the Account SID, the auth token or API key, and that the account is active.');
  }
  if (!code) throw new NeedsOperator(cause, 'Check apiBaseUrl, and any proxy on the way.');
  const fix = SET_UP_FIXES[code];
  throw fix ? new NeedsOperator(cause, fix) : new Rejection(cause, code);
}
