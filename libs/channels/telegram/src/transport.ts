import {
  type ChannelContext,
  ChannelFailure,
  type HttpRequest,
  type HttpResponse,
  isObject,
  multipart,
  NeedsOperator,
  type OutgoingFile,
  parseJson,
  retryAfterMs,
} from '@gatehouse/core';
import type { ApiError, ApiMethods, Opts } from '@grammyjs/types';
import type { Settings } from './descriptor.js';

type Methods = ApiMethods<OutgoingFile>;

export type BotApi = <Method extends keyof Methods>(
  method: Method,
  params: Opts<OutgoingFile>[Method],
  limits?: Pick<HttpRequest, 'signal' | 'timeoutMs'>,
) => Promise<ReturnType<Methods[Method]>>;

/** A request that Telegram read and refused. Some can be mended and sent again. */
export class Rejection extends ChannelFailure {
  constructor(
    message: string,
    readonly migratedToChatId?: number,
  ) {
    super('rejected', message);
  }
}

const headers = { 'content-type': 'application/json' };

const isFile = (value: unknown): value is OutgoingFile => isObject(value) && typeof value.open === 'function';

function encode(params: object): Pick<HttpRequest, 'headers' | 'body'> {
  if (!('photo' in params || 'document' in params)) return { headers, body: JSON.stringify(params) };
  const fields = Object.entries(params).map(
    ([name, value]: [string, unknown]) => [name, isFile(value) ? value : JSON.stringify(value)] as const,
  );
  return multipart(Object.fromEntries(fields));
}

export function createBotApi(context: ChannelContext<Settings>): BotApi {
  return async (method, params, limits) => {
    const token = context.credential('botToken');
    const url = `${context.settings.apiBaseUrl}/bot${token}/${method}`;
    const response = await context.http({ method: 'POST', url, ...encode(params), ...limits });
    const answer = parseJson(response.text);
    if (isObject(answer) && answer.ok === true) return answer.result as ReturnType<Methods[typeof method]>;
    throw classify(method, response, isObject(answer) && answer.ok === false ? answer : undefined, token);
  };
}

function classify(method: string, response: HttpResponse, error: Partial<ApiError> | undefined, token: string) {
  const status = error?.error_code ?? response.status;
  // A proxy may quote the URL.
  const description = String(error?.description ?? 'not an answer of the Bot API')
    .replaceAll(token, '[token]')
    .replaceAll(encodeURIComponent(token), '[token]');
  const cause = `Telegram answered ${method} with ${status} (${description})`;
  const needsOperator = (advice: string) => new NeedsOperator(cause, advice);

  if (status === 429) {
    const seconds = error?.parameters?.retry_after;
    return new ChannelFailure('retry', cause, {
      retryAfterMs: typeof seconds === 'number' ? seconds * 1000 : retryAfterMs(response.headers),
    });
  }
  if (status >= 500 || status < 300) return new ChannelFailure('uncertain', cause);
  if (!error) return needsOperator('Check apiBaseUrl, and any proxy on the way.');
  // A token of the wrong shape gets 404.
  if (status === 401 || status === 404) return needsOperator('Check the bot token: @BotFather shows it with /token.');
  if (description === 'Logged out') return needsOperator('The bot has moved to another server: check apiBaseUrl.');
  if (status === 409) {
    return /webhook/i.test(description)
      ? needsOperator("Another program gets this bot's messages by webhook. Call deleteWebhook, or use another bot.")
      : new ChannelFailure('retry', `${cause}. If this goes on, stop the other program that uses this bot's token.`);
  }
  return new Rejection(cause, error.parameters?.migrate_to_chat_id);
}
