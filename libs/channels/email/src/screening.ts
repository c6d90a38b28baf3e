import type { Sender } from '@gatehouse/core';
import { MAIL_ADDRESS } from './address.js';
import { whyUnverified } from './authentication.js';
import type { MailHeaders } from './headers.js';
import { oneLine } from './words.js';

const ROBOT = /^(mailer-daemon|postmaster|(no|do[-_.]?not)[-_.]?reply)[@+]/;
const ROBOT_HEADERS = ['list-id', 'x-autoreply', 'x-autorespond', 'x-failed-recipients'];

export interface Rules {
  ownAddresses: string[];
  authServId: string | undefined;
  answerCc: boolean;
}

/** `level` is `warn` where the fault may be the operator's. */
export type Dropped = { reason: string; level: 'info' | 'warn'; from?: string };

/** Who wrote a mail that may be answered, or why it may not. */
export function screen(headers: MailHeaders, { ownAddresses, authServId, answerCc }: Rules): Sender | Dropped {
  const [author, ...others] = headers.mailboxes('from');
  if (!author || others.length > 0 || headers.all('from').length > 1 || !MAIL_ADDRESS.test(author.address)) {
    return { reason: 'Its From is not one plain address.', level: 'warn' };
  }
  const from = author.address.toLowerCase();
  const isOwn = (address: string) => ownAddresses.map(withoutTag).includes(withoutTag(address.toLowerCase()));
  const names = (header: string) => headers.mailboxes(header).some(({ address }) => isOwn(address));

  if (ownAddresses.includes(from)) return { reason: "It is from the bot's own address.", level: 'info', from };
  const sign = signOfRobot(headers, from);
  if (sign) return { reason: `It is automatic mail, by its ${sign}.`, level: 'info', from };
  const doubt = whyUnverified(headers, from, authServId);
  if (doubt) return { reason: `Its sender is not verified. ${doubt}`, level: 'warn', from };
  // A signed mail to someone else still passes when its reader sends it on to us unchanged.
  if (!names('to') && !(answerCc && names('cc'))) {
    const reason = names('cc') ? 'The bot is only in Cc, and answerCc is off.' : 'Its To does not have fromAddress.';
    return { reason, level: 'info', from };
  }
  return { id: from, name: oneLine(author.name, 100) || from, aliases: [from] };
}

const withoutTag = (address: string) => address.replace(/^([^+@]*)\+[^@]*/, '$1');

/** RFC 3834, and the marks that auto-responders used before it. */
function signOfRobot(headers: MailHeaders, from: string): string | undefined {
  if (headers.all('auto-submitted').some((value) => !/^\s*no\s*($|[;(])/i.test(value))) return 'Auto-Submitted header';
  if (/^(bulk|list|junk|auto_reply)/.test(headers.first('precedence') ?? '')) return 'Precedence header';
  if (/^(<\s*>)?$/.test(headers.first('return-path') ?? 'absent')) return 'empty Return-Path';
  if (headers.first('content-type')?.startsWith('multipart/report')) return 'type, multipart/report';
  if (ROBOT.test(from)) return 'sender';
  const header = ROBOT_HEADERS.find((name) => headers.all(name).length > 0);
  return header && `${header} header`;
}
