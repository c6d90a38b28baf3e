import { type Attachment, BadInput, type InboundMessage, type WebhookRequest } from '@gatehouse/core';
import { placeOf } from './address.js';
import { keyIn } from './public-url.js';

const MAX_MEDIA = 10;

/** A message to one of the account's numbers, from the webhook or from Twilio's log. */
export interface Sms {
  sid: string;
  from: string;
  to: string;
  serviceSid?: string;
  text: string;
  attachments?: Attachment[];
  /** Only the log has it. */
  sentAt?: number;
  /** With Advanced Opt-Out, what Twilio took the text for. */
  optOutType?: string;
}

/** What has become of a message of ours. */
export interface Report {
  sid: string;
  key: string;
  to: string;
  status: string;
  errorCode?: string;
}

export interface Posted {
  accountSid: string;
  sms?: Sms;
  report?: Report;
}

/** Neither `sms` nor `report` for anything else, such as a voice call. */
export function parseForm({ url, body }: WebhookRequest): Posted {
  const form = new URLSearchParams(body.toString());
  const field = (name: string) => form.get(name) || undefined;
  const required = (name: string) => {
    const value = field(name);
    if (!value) throw new BadInput(`The form has no ${name}.`);
    return value;
  };
  const accountSid = required('AccountSid');
  const sid = field('MessageSid');
  if (!sid) return { accountSid };

  const status = field('MessageStatus') ?? field('SmsStatus') ?? 'received';
  if (!status.startsWith('receiv')) {
    const key = keyIn(url);
    const report = key ? { sid, key, to: required('To'), status, errorCode: field('ErrorCode') } : undefined;
    return { accountSid, report };
  }

  const attachments = Array.from({ length: Math.min(Number(field('NumMedia')) || 0, MAX_MEDIA) }, (_, index) => ({
    type: field(`MediaContentType${index}`),
    ref: field(`MediaUrl${index}`),
  }));
  const sms: Sms = {
    sid,
    from: required('From'),
    to: required('To'),
    serviceSid: field('MessagingServiceSid'),
    text: field('Body') ?? '',
    attachments: attachments.length > 0 ? attachments : undefined,
    optOutType: field('OptOutType'),
  };
  return { accountSid, sms };
}

/** Whether someone else wrote it to this connection's number, or to another number of its Messaging Service. */
export function isForUs({ from, to, serviceSid }: Sms, number: string, ourServiceSid: string | undefined): boolean {
  return from !== number && from !== to && (to === number || (!!serviceSid && serviceSid === ourServiceSid));
}

export function messageFrom({ sid, from, text, attachments, sentAt }: Sms, number: string): InboundMessage {
  return { kind: 'message', platformId: sid, ...placeOf(number, from), sentAt, text, attachments, addressed: true };
}
