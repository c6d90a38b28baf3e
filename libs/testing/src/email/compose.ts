import { randomUUID } from 'node:crypto';
import type { FakeFile } from '../fake-platform.js';
import type { SentMail } from './smtp.js';

export const BOT_ADDRESS = 'bot@example.com';
export const AUTH_SERV_ID = 'mx.example.com';

export const personAt = (from = 1) => `person${from}@example.org`;

export interface Draft {
  from?: number;
  /** Added or replaced. A list repeats a header, and undefined removes it. */
  headers?: Record<string, string | string[] | undefined>;
  text?: string;
  html?: string;
  files?: FakeFile[];
  /** A MIME entity, its own headers included, in place of the three above. */
  entity?: string;
}

const base64 = (content: string | Buffer) => Buffer.from(content).toString('base64').replace(/.{76}/g, '$&\r\n');

export const mimePart = (type: string, content: string | Buffer, ...headers: string[]) =>
  [`Content-Type: ${type}`, 'Content-Transfer-Encoding: base64', ...headers, '', base64(content)].join('\r\n');

export function mimeParts(subtype: string, parts: string[]): string {
  const boundary = randomUUID();
  const body = parts.map((part) => `--${boundary}\r\n${part}\r\n`).join('');
  return `Content-Type: multipart/${subtype}; boundary="${boundary}"\r\n\r\n${body}--${boundary}--\r\n`;
}

function entityOf({ text, html, files = [] }: Draft): string {
  const plain = mimePart('text/plain; charset=utf-8', text ?? '');
  const rich = html === undefined ? undefined : mimePart('text/html; charset=utf-8', html);
  const body = rich && text !== undefined ? mimeParts('alternative', [plain, rich]) : (rich ?? plain);
  const attached = files.map(({ name, type, bytes }) =>
    mimePart(type, bytes, `Content-Disposition: attachment; filename*=utf-8''${encodeURIComponent(name)}`),
  );
  return attached.length > 0 ? mimeParts('mixed', [body, ...attached]) : body;
}

/** A person's mail, as the bot's mail server leaves it after checking the sender. */
export function composeMail(draft: Draft): string {
  const { from = 1 } = draft;
  const headers = {
    'Return-Path': `<${personAt(from)}>`,
    'Authentication-Results': `${AUTH_SERV_ID};\r\n dkim=pass header.d=example.org;\r\n dmarc=pass (p=REJECT) header.from=example.org`,
    From: `Person${from} <${personAt(from)}>`,
    To: BOT_ADDRESS,
    Subject: 'A question',
    Date: new Date().toUTCString(),
    'Message-ID': `<${randomUUID()}@example.org>`,
    'MIME-Version': '1.0',
    ...draft.headers,
  };
  const lines = Object.entries(headers).flatMap(([name, value]) =>
    [value ?? []].flat().map((each) => `${name}: ${each}\r\n`),
  );
  return lines.join('') + (draft.entity ?? entityOf(draft));
}

/** As a mail program answers: in the thread, with the mail quoted below. */
export function replyDraft(mail: SentMail, text: string, from?: number): Draft {
  return {
    from,
    headers: {
      Subject: `Re: ${mail.subject?.replace(/^Re: /, '')}`,
      'In-Reply-To': mail.messageId,
      References: `${mail.references ?? ''} ${mail.messageId}`.trim(),
    },
    text: `${text}\n\nOn Mon, 2 Mar 2026 at 10:00, <${BOT_ADDRESS}> wrote:\n${mail.text?.replace(/^/gm, '> ')}`,
  };
}

/** A delivery report of RFC 3464. */
export function bounceDraft(mail: SentMail, action: 'failed' | 'delayed' = 'failed'): Draft {
  const status = [
    'Content-Type: message/delivery-status\r\n',
    `Reporting-MTA: dns; ${AUTH_SERV_ID}\r\n`,
    `Final-Recipient: rfc822; ${mail.envelope.to[0]}`,
    `Action: ${action}`,
    'Status: 5.2.2',
    'Diagnostic-Code: smtp; 552 5.2.2 The mailbox\r\n is full\r\n',
  ];
  return {
    headers: {
      'Return-Path': '<>',
      'Authentication-Results': undefined,
      From: 'Mail Delivery System <MAILER-DAEMON@example.com>',
      Subject: 'Undelivered mail',
      'Auto-Submitted': 'auto-replied',
    },
    entity: mimeParts('report; report-type=delivery-status', [
      mimePart('text/plain', 'Your mail could not be delivered.'),
      status.join('\r\n'),
      `Content-Type: message/rfc822\r\n\r\n${mail.source}`,
    ]),
  };
}
