import type { FakePlatform, Said } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { ACCOUNT_PATH, ACCOUNT_SID, API_KEY, AUTH_TOKEN, newSid, NUMBER, phoneOf } from './account.js';
import type { TwilioMessage } from './account.js';
import { RestApi } from './rest-api.js';
import { createDelivery, type Signing, type TwilioDelivery, type TwilioFields } from './webhooks.js';

export interface SaidBySms extends Said, Signing {
  /** Added to the form, or in place of its own. */
  fields?: Record<string, string>;
  /** When Twilio got it. */
  at?: Date;
}

export interface FakeTwilio extends FakePlatform {
  api: RestApi;
  number: string;
  apiKey: typeof API_KEY;
  /** The message is in Twilio's log at once, and is posted only by `accepted`. */
  say(said: SaidBySms): TwilioDelivery & { sid: string };
  /** Signs any form, well formed or not. */
  form(fields: TwilioFields, signing?: Signing): TwilioDelivery;
  /** The status callback for a message of the bot's. */
  report(sid: string, status: string, errorCode?: number): TwilioDelivery;
  /** The form of each message that Twilio took, oldest first. */
  sentForms(): Record<string, string>[];
}

/** One account with one number. A conversation is with one person, whom `thread` picks unless `from` does. */
export async function startFakeTwilio(): Promise<FakeTwilio> {
  const api = new RestApi(() => cdn.url);
  const server = await startFakeServer((call, response) => api.handle(call, response));
  const cdn = await startFakeServer(({ url, headers }, response) => {
    const media = api.messages.find((message) => `/${message.media?.sid}` === url.pathname)?.media;
    // S3 refuses a signed link that comes with other credentials too.
    if (!media || headers.authorization) response.writeHead(400).end();
    else response.writeHead(200, { 'content-type': media.type }).end(media.bytes);
  });
  const form = (fields: TwilioFields, signing?: Signing) =>
    createDelivery(fake.webhookUrl ?? 'http://127.0.0.1/webhooks/twilio', fields, signing);
  const fieldsOf = ({ sid, status, from, to }: TwilioMessage) => ({
    AccountSid: ACCOUNT_SID,
    ApiVersion: '2010-04-01',
    MessageSid: sid,
    SmsSid: sid,
    SmsStatus: status,
    From: from,
    To: to,
  });
  const sentTo = (thread: number) => api.messages.filter(({ to }) => to === phoneOf(thread));

  const fake: FakeTwilio = {
    connection: {
      type: 'twilio',
      accountSidEnvVar: 'TWILIO_ACCOUNT_SID',
      authTokenEnvVar: 'TWILIO_AUTH_TOKEN',
      fromEnvVar: 'TWILIO_FROM',
      apiBaseUrl: server.url,
      maxParts: 20,
    },
    env: { TWILIO_ACCOUNT_SID: ACCOUNT_SID, TWILIO_AUTH_TOKEN: AUTH_TOKEN, TWILIO_FROM: NUMBER },
    lacks: ['groups'],
    api,
    number: NUMBER,
    apiKey: API_KEY,
    senderId: phoneOf,
    say({ thread, from = thread, text, file, fields = {}, at = new Date(), ...signing }) {
      const sid = newSid(file ? 'MM' : 'SM');
      const media = file && { ...file, sid: newSid('ME') };
      const { From = phoneOf(from), To = NUMBER, MessagingServiceSid: serviceSid } = fields;
      const message = { sid, status: 'received', from: From, to: To, body: text, at, serviceSid, media };
      const logged: TwilioMessage = { ...message, direction: 'inbound' };
      api.messages.push(logged);
      const mediaFields = media && {
        NumMedia: '1',
        MediaContentType0: media.type,
        MediaUrl0: `${server.url}${ACCOUNT_PATH}/Messages/${sid}/Media/${media.sid}`,
      };
      const all = { ...fieldsOf(logged), Body: text, FromCity: '', NumMedia: '0', ...mediaFields, ...fields };
      return { ...form(all, signing), sid };
    },
    form,
    report(sid, status, errorCode) {
      const message = api.messages.find((each) => each.sid === sid);
      const url = message?.form?.get('StatusCallback');
      if (!message || !url) throw new Error(`No status callback was asked for ${sid}`);
      message.status = status;
      const error = errorCode === undefined ? undefined : { ErrorCode: String(errorCode) };
      return createDelivery(url, { ...fieldsOf(message), MessageStatus: status, ...error });
    },
    sentForms: () => api.messages.flatMap((message) => (message.form ? [Object.fromEntries(message.form)] : [])),
    shown: (thread) => sentTo(thread).map(({ sid, body }) => ({ id: sid, text: body, buttons: [] })),
    shownFiles: (thread) =>
      Promise.all(
        sentTo(thread)
          .flatMap((message) => message.form?.getAll('MediaUrl') ?? [])
          .map(async (url) => ({ bytes: Buffer.from(await (await fetch(url)).arrayBuffer()) })),
      ),
    failSends: (...faults) => void api.faults.push(...faults),
    async close() {
      await Promise.all([server.close(), cdn.close()]);
    },
  };
  return fake;
}
