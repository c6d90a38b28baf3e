import {
  type ChannelContext,
  ChannelFailure,
  type HttpRequest,
  type HttpResponse,
  type JsonObject,
  NeedsOperator,
  parseJson,
  retryAfterMs,
} from '@gatehouse/core';
import { z } from 'zod';
import type { ServiceUrls, TeamsAddress } from './address.js';
import type { Settings } from './descriptor.js';
import { SET_TENANT, type Tokens } from './token.js';

const MAX_REASON_LENGTH = 300;

const errorAnswer = z.object({ error: z.object({ code: z.string().catch(''), message: z.string().catch('') }) });

/** A call on a conversation. It resolves only for a 2xx answer, to its JSON if it has any. */
export type Connector = (
  method: HttpRequest['method'],
  to: TeamsAddress,
  path: string[],
  /** `asAddressed` takes the service URL of the address, and looks for no later one. */
  options?: { body?: JsonObject; timeoutMs?: number; asAddressed?: boolean },
) => Promise<unknown>;

export function createConnector(
  context: ChannelContext<Settings>,
  tokens: Tokens,
  serviceUrls: ServiceUrls,
): Connector {
  return async (method, to, path, { body, timeoutMs, asAddressed } = {}) => {
    const base = (asAddressed && to.serviceUrl) || (await serviceUrls.of(to));
    const segments = [to.conversationId, ...path].map(encodeURIComponent);
    const url = `${base.replace(/\/+$/, '')}/v3/conversations/${segments.join('/')}`;
    const call = (token: string) => {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      return context.http({ method, url, headers, body: body && JSON.stringify(body), timeoutMs });
    };
    let response = await call(await tokens.get());
    if (response.status === 401) response = await call(await tokens.renew());
    if (response.status >= 200 && response.status < 300) return parseJson(response.text);
    throw classify(response, context.settings);
  };
}

function classify({ status, headers, text }: HttpResponse, { tenantId }: Settings): ChannelFailure {
  const { code, message } = errorAnswer.safeParse(parseJson(text)).data?.error ?? {};
  const reason = [code, message].filter(Boolean).join(': ').slice(0, MAX_REASON_LENGTH);
  const cause = `Teams answered ${status}${reason && ` (${reason})`}`;
  if (status === 429 || status === 412)
    return new ChannelFailure('retry', cause, { retryAfterMs: retryAfterMs(headers) });
  if (status === 401) {
    return new NeedsOperator(cause, tenantId ? "Check that the app id and tenantId are the Azure Bot's." : SET_TENANT);
  }
  // A gateway has given up, and the connector behind it may still be at work.
  if ([408, 502, 504].includes(status)) return new ChannelFailure('uncertain', cause, { timedOut: true });
  return new ChannelFailure(status >= 500 ? 'uncertain' : 'rejected', cause);
}
