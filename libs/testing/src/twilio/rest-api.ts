import type { ServerResponse } from 'node:http';
import type { SendFault } from '../fake-platform.js';
import { type FakeCall, sendJson } from '../fake-server.js';
import { ACCOUNT_PATH, ACCOUNT_SID, API_KEY, AUTH_TOKEN, newSid, NUMBER, resourceOf } from './account.js';
import type { TwilioMessage } from './account.js';

export type TwilioRefusal = [status: number, code: number, message: string];

const UNAUTHORISED: TwilioRefusal = [401, 20_003, 'Authenticate'];
const NOT_FOUND: TwilioRefusal = [404, 20_404, 'The requested resource was not found'];
const REFUSALS: Partial<Record<SendFault, TwilioRefusal>> = {
  'rate-limit': [429, 20_429, 'Too Many Requests'],
  'server-error': [500, 20_500, 'Internal Server Error'],
  forbidden: [400, 21_614, "'To' number is not a valid mobile number"],
  'bad-credentials': UNAUTHORISED,
};
const LOGINS = [`${ACCOUNT_SID}:${AUTH_TOKEN}`, `${API_KEY.sid}:${API_KEY.secret}`].map(
  (pair) => `Basic ${btoa(pair)}`,
);

function refuse(response: ServerResponse, [status, code, message]: TwilioRefusal): void {
  sendJson(response, status, { code, message, status }, status === 429 ? { 'retry-after': '1' } : undefined);
}

function faultOf(form: URLSearchParams): TwilioRefusal | undefined {
  const validity = Number(form.get('ValidityPeriod') ?? 1);
  if (!/^\+\d+$/.test(form.get('To') ?? '')) return [400, 21_211, "Invalid 'To' Phone Number"];
  if (!form.has('MessagingServiceSid') && form.get('From') !== NUMBER) return [400, 21_659, "'From' is not yours"];
  if (!form.get('Body') && !form.has('MediaUrl')) return [400, 21_602, 'Message body is required'];
  if ((form.get('Body')?.length ?? 0) > 1600) return [400, 21_617, 'The body exceeds the 1600 character limit'];
  return validity >= 1 && validity <= 36_000 ? undefined : [400, 21_626, 'Invalid ValidityPeriod'];
}

export class RestApi {
  /** Oldest first. */
  readonly messages: TwilioMessage[] = [];
  readonly calls: FakeCall[] = [];
  readonly faults: (SendFault | TwilioRefusal)[] = [];
  readonly account = { friendly_name: 'Fake account', type: 'Full' };
  readonly phoneNumber = { phone_number: NUMBER, sms_url: '', sms_method: 'POST', capabilities: { sms: true } };

  /** @param mediaHost where media is redirected to */
  constructor(private readonly mediaHost: () => string) {}

  handle(call: FakeCall, response: ServerResponse): void {
    this.calls.push(call);
    if (!LOGINS.includes(call.headers.authorization ?? '')) return refuse(response, UNAUTHORISED);
    const route = `${call.method} ${call.url.pathname.replace(ACCOUNT_PATH, '')}`;
    if (route === 'POST /Messages.json') return this.create(new URLSearchParams(call.body), response);
    if (route === 'GET /Messages.json') return sendJson(response, 200, this.page(call.url.searchParams));
    if (route === 'GET .json') return sendJson(response, 200, this.account);
    if (route === 'GET /IncomingPhoneNumbers.json') {
      return sendJson(response, 200, { incoming_phone_numbers: [this.phoneNumber] });
    }

    const [, sid, rest] = /^GET \/Messages\/(\w+)\/Media(.*)/.exec(route) ?? [];
    const media = this.messages.find((message) => message.sid === sid)?.media;
    if (!media) return refuse(response, NOT_FOUND);
    if (rest === '.json')
      return sendJson(response, 200, { media_list: [{ sid: media.sid, content_type: media.type }] });
    if (rest !== `/${media.sid}`) return refuse(response, NOT_FOUND);
    response.writeHead(307, { location: `${this.mediaHost()}/${media.sid}` }).end();
  }

  private create(form: URLSearchParams, response: ServerResponse): void {
    const fault = this.faults.shift();
    const refusal = (typeof fault === 'string' ? REFUSALS[fault] : fault) ?? faultOf(form);
    if (refusal) return refuse(response, refusal);
    const message: TwilioMessage = {
      sid: newSid('SM'),
      direction: 'outbound-api',
      status: 'queued',
      from: NUMBER,
      to: form.get('To') ?? '',
      body: form.get('Body') ?? '',
      at: new Date(),
      serviceSid: form.get('MessagingServiceSid') ?? undefined,
      form,
    };
    this.messages.push(message);
    if (fault === 'drop-answer') response.destroy();
    else if (fault !== 'hang') sendJson(response, 201, resourceOf(message));
  }

  /** Newest first. A page token names the last message of the page before. */
  private page(query: URLSearchParams) {
    const day = query.get('DateSent>')?.slice(0, 10);
    const matching = this.messages
      .toReversed()
      .filter(({ to, from }) => to === (query.get('To') ?? to) && from === (query.get('From') ?? from))
      .filter(({ at, status }) => !day || (status !== 'queued' && at.toISOString() >= day));
    const start = matching.findIndex(({ sid }) => `PA${sid}` === query.get('PageToken')) + 1;
    const page = matching.slice(start, start + Math.min(Number(query.get('PageSize') ?? 50), 1000));
    const next = new URLSearchParams(query);
    next.set('PageToken', `PA${page.at(-1)?.sid}`);
    const isLast = start + page.length >= matching.length;
    return {
      messages: page.map(resourceOf),
      next_page_uri: isLast ? null : `${ACCOUNT_PATH}/Messages.json?${next.toString()}`,
    };
  }
}
