import { randomBytes } from 'node:crypto';
import type { FakeFile } from '../fake-platform.js';

export const ACCOUNT_SID = `AC${'0'.repeat(31)}1`;
export const AUTH_TOKEN = 'auth-token-for-the-fake-only';
export const API_KEY = { sid: `SK${'0'.repeat(31)}1`, secret: 'api-secret-for-the-fake-only' };
export const NUMBER = '+15550100';
export const ACCOUNT_PATH = `/2010-04-01/Accounts/${ACCOUNT_SID}`;

export const phoneOf = (from: number): string => `+1555020${from}`;
export const newSid = (prefix: string): string => prefix + randomBytes(16).toString('hex');

export interface TwilioMessage {
  sid: string;
  direction: 'inbound' | 'outbound-api';
  status: string;
  from: string;
  to: string;
  body: string;
  at: Date;
  serviceSid?: string;
  /** Of a message that came in. */
  media?: FakeFile & { sid: string };
  /** Of one that went out: the whole request. */
  form?: URLSearchParams;
}

/** As the API shows it. */
export const resourceOf = ({ at, serviceSid, media, form, ...message }: TwilioMessage) => ({
  ...message,
  account_sid: ACCOUNT_SID,
  messaging_service_sid: serviceSid ?? null,
  num_media: String(media ? 1 : (form?.getAll('MediaUrl').length ?? 0)),
  date_created: at.toUTCString().replace('GMT', '+0000'),
  date_sent: message.status === 'queued' ? null : at.toUTCString().replace('GMT', '+0000'),
});
