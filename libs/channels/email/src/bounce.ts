import type { MailHeaders } from './headers.js';
import { looksOurs } from './sent-mail.js';
import { oneLine } from './words.js';

/** A delivery report of RFC 3464, or Exim's older kind. */
export function mayBeBounce(headers: MailHeaders): boolean {
  const type = headers.first('content-type') ?? '';
  return (
    (type.startsWith('multipart/report') && type.includes('delivery-status')) ||
    headers.all('x-failed-recipients').length > 0
  );
}

/** Which mail of ours failed, and why. Undefined for a report of a delay or a success. */
export function readBounce(headers: MailHeaders, source: string): { messageId: string; reason: string } | undefined {
  const unfolded = source.replace(/\r?\n[ \t]+/g, ' ');
  const fields = (name: string) =>
    [...unfolded.matchAll(new RegExp(`^${name}:(.*)`, 'gim'))].map(([, value = '']) => value.trim());
  const [action = 'failed'] = fields('action');
  const messageId = [...fields('message-id'), ...headers.ids('in-reply-to')].find(looksOurs);
  if (!messageId || !/^failed/i.test(action)) return undefined;
  const reason = fields('diagnostic-code')[0]?.replace(/^smtp; */i, '') ?? fields('status')[0] ?? headers.subject;
  return { messageId, reason: oneLine(reason, 400) };
}
