import { type ChannelContext, type ChannelDescriptor, type CredentialField, exactHttpUrl } from '@gatehouse/core';
import { z } from 'zod';
import { MAIL_ADDRESS } from './address.js';

export const LOOPBACK = /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i;

const port = z.int().min(1).max(65_535);

const tokenUrl = exactHttpUrl.refine((url) => /^https:/i.test(url) || LOOPBACK.test(new URL(url).hostname), {
  error: 'Secrets are sent to this URL, and it is not encrypted.',
  params: { fix: 'Use https.' },
});

const settings = z.object({
  imapPort: port.default(993).meta({
    title: 'IMAP port',
    description: 'On 143 the connection is secured with STARTTLS, and on any other with TLS.',
  }),
  smtpPort: port.default(587).meta({
    title: 'SMTP port',
    description: 'On 465 the connection is secured with TLS, and on any other with STARTTLS.',
  }),
  pollIntervalSeconds: z
    .number()
    .positive()
    .max(3600)
    .default(60)
    .describe('How often the inbox is checked, in case the server does not announce new mail.'),
  authServId: z
    .string()
    .regex(/^(\*\.)?[^\s;*]+$/, 'This is not a name such as "mx.example.com", "*.example.com" or "none".')
    .optional()
    .describe('The name with which your mail server opens Authentication-Results. "gatehouse doctor" finds it.'),
  answerCc: z.boolean().default(false).describe('Also answer mail that has the bot only in Cc.'),
  oauth: z
    .strictObject({
      tokenUrl: tokenUrl.describe("The provider's token endpoint."),
      scope: z.string().optional().describe('Sent with each request for a token.'),
    })
    .optional()
    .describe('Sign in with OAuth 2, in place of a password.'),
  tls: z.boolean().default(true).describe('False turns encryption off, for servers on this machine only.'),
});

export type Settings = z.output<typeof settings>;
export type Context = ChannelContext<Settings>;

function field(id: string, label: string, hint: string, more: Partial<CredentialField> = {}): CredentialField {
  return { id, label, hint, secret: false, usualEnvVar: `EMAIL_${id.replace(/[A-Z]/g, '_$&').toUpperCase()}`, ...more };
}

const optional = { optional: true };
const optionalSecret = { optional: true, secret: true };

export const descriptor: ChannelDescriptor<typeof settings.shape> = {
  displayName: 'Email',
  credentials: [
    field('imapHost', 'IMAP server', 'Its host name, such as imap.gmail.com.'),
    field('imapUsername', 'IMAP user name', "Usually the mailbox's address."),
    field('imapPassword', 'IMAP password', 'An app password, where the provider has them.', optionalSecret),
    field('fromAddress', "The bot's address", 'People write to it. It may have a name: Support <bot@example.com>.'),
    field('smtpHost', 'SMTP server', 'Such as smtp.gmail.com. The IMAP server unless given.', optional),
    field('smtpUsername', 'SMTP user name', 'The IMAP user name unless given.', optional),
    field('smtpPassword', 'SMTP password', 'The IMAP password unless given.', optionalSecret),
    field('oauthClientId', 'OAuth client id', 'From the app that you registered with the provider.', optional),
    field('oauthClientSecret', 'OAuth client secret', 'From the same app.', optionalSecret),
    field('oauthRefreshToken', 'OAuth refresh token', 'From signing in to that app as the mailbox.', optionalSecret),
  ],
  settings,
  check({ oauth }, has) {
    const missing = (id: string, problem: string, or = '') =>
      has(id) ? [] : [{ key: `${id}EnvVar`, problem, fix: `Name the variable that holds it${or}.` }];
    if (!oauth) return missing('imapPassword', 'The mailbox has no password.', ', or set oauth');
    return [
      ...missing('oauthClientId', 'OAuth needs a client id.'),
      ...(has('oauthClientSecret')
        ? []
        : missing('oauthRefreshToken', 'OAuth needs a refresh token.', ', or set oauthClientSecretEnvVar')),
    ];
  },
  asksFor: ['imapPassword', 'smtpHost'],
  sender: { pattern: MAIL_ADDRESS, hint: 'an address such as "name@example.com"' },
  chat: { directWith: (id) => id, pattern: MAIL_ADDRESS, hint: 'an address such as "name@example.com"' },
  setupSteps: [
    'Make a mailbox for the bot alone, with IMAP and SMTP turned on. The bot marks the mail that it takes as read.',
    'Make an app password for it, if your provider has them. Microsoft 365 needs the oauth key instead.',
    'Send it a mail from another domain. Unless it is at Gmail, run "gatehouse doctor" and set authServId as it says.',
  ],
  personalNotes: ['sent:'],
  whileDown: 'It waits in the inbox, and is answered after the restart.',
  messagesPerHour: 30,
};
