import {
  type ChannelContext,
  ChannelFailure,
  type FailureDetails,
  type HttpRequest,
  type HttpResponse,
  type JsonObject,
  NeedsOperator,
  parseJson,
  type Sent,
} from '@gatehouse/core';
import { z } from 'zod';
import type { Ids } from './address.js';
import type { Settings } from './descriptor.js';
import { graphError, type GraphError, reasonOf } from './payload.js';

/** Time for a status to show that a message in doubt did arrive. */
export const STATUS_WAIT_MS = 15_000;

// Meta states no wait, so these follow from its limits.
const WAITS: Record<number, FailureDetails> = {
  4: { retryAfterMs: 60_000, wholeConnection: true },
  80007: { retryAfterMs: 60_000, wholeConnection: true },
  130429: { retryAfterMs: 1000, wholeConnection: true },
  131056: { retryAfterMs: 6000 },
  131016: {},
  131057: {},
};

const NO_SUCH_OBJECT = 33;
const errorAnswer = z.object({ error: graphError });
const accepted = z.object({ messages: z.tuple([z.object({ id: z.string().min(1) })], z.unknown()) });

/** A request that Meta read and refused. */
export class Rejection extends ChannelFailure {
  constructor(
    message: string,
    readonly code: number,
  ) {
    super('rejected', message);
  }
}

export class Graph {
  constructor(private readonly context: ChannelContext<Settings>) {}

  /** The path of our phone number. */
  get number(): string {
    return `/${encodeURIComponent(this.context.credential('phoneNumberId'))}`;
  }

  get authorization(): Record<string, string> {
    return { authorization: `Bearer ${this.context.credential('accessToken')}` };
  }

  async call<Answer>(path: string, schema: z.ZodType<Answer>, request: Partial<HttpRequest> = {}): Promise<Answer> {
    const { apiBaseUrl, apiVersion } = this.context.settings;
    const response = await this.context.http({
      method: request.body ? 'POST' : 'GET',
      url: `${apiBaseUrl}/${apiVersion}${path}`,
      ...request,
      headers: { ...this.authorization, ...request.headers },
    });
    const json = parseJson(response.text);
    const error = errorAnswer.safeParse(json).data?.error;
    const answer = response.status < 300 && !error ? schema.safeParse(json).data : undefined;
    if (answer === undefined) throw this.classify(path, response, error);
    return answer;
  }

  post<Answer>(fields: JsonObject, schema: z.ZodType<Answer>): Promise<Answer> {
    const body = JSON.stringify({ messaging_product: 'whatsapp', ...fields });
    return this.call(`${this.number}/messages`, schema, { body, headers: { 'content-type': 'application/json' } });
  }

  async send({ phone, userId }: Ids, key: string, type: string, content: JsonObject): Promise<Sent> {
    // A user id in `to` is accepted, and never delivered.
    const recipient = phone ? { to: phone } : { recipient: userId };
    const fields = { recipient_type: 'individual', ...recipient, type, [type]: content, biz_opaque_callback_data: key };
    return { id: (await this.post(fields, accepted)).messages[0].id };
  }

  private classify(path: string, { status }: HttpResponse, error?: GraphError): ChannelFailure {
    // Meta quotes a token that it cannot read.
    const cause = error
      ? `WhatsApp answered with error ${reasonOf(error)}`.replaceAll(this.context.credential('accessToken'), '[token]')
      : `WhatsApp answered ${status}, not as the Graph API does`;
    const wait = error && WAITS[error.code];
    if (wait || status === 429) return new ChannelFailure('retry', cause, wait);
    const fix = error && fixFor(error, path.startsWith(this.number));
    if (fix) return new NeedsOperator(cause, fix);
    if (status >= 500 || (status < 300 && !error) || error?.code === 131000) {
      return new ChannelFailure('uncertain', cause, { retryAfterMs: STATUS_WAIT_MS });
    }
    return error
      ? new Rejection(cause, error.code)
      : new NeedsOperator(cause, 'Check apiBaseUrl, and any proxy on the way.');
  }
}

function fixFor({ code, error_subcode }: GraphError, isAboutNumber: boolean): string | undefined {
  if (code === 0 || code === 190)
    return 'Generate a new access token for a system user: a temporary one lasts a day at most.';
  if (code === 10 || code === 131005 || (code >= 200 && code <= 299)) {
    return "Give the token's system user the WhatsApp account, and the token the permission whatsapp_business_messaging.";
  }
  if (code === 100 && error_subcode === NO_SUCH_OBJECT && isAboutNumber) {
    return 'Check the phone number id, which is not the phone number, and that the token may use it.';
  }
  if ([368, 131031, 131048].includes(code)) return 'Meta has restricted the account. WhatsApp Manager says why.';
  if (code === 131042) return "Check the account's payment method in WhatsApp Manager.";
  return code === 133010 ? 'Register the phone number for the Cloud API.' : undefined;
}
