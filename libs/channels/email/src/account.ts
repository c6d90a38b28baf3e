import { NeedsOperator } from '@gatehouse/core';
import { MAIL_ADDRESS } from './address.js';
import { type Context, LOOPBACK } from './descriptor.js';
import { AccessTokens } from './oauth.js';

export type Protocol = 'IMAP' | 'SMTP';

export interface Login {
  user: string;
  /** A password, or an access token. */
  secret: string;
  isToken: boolean;
}

/** The server refused who we said that we are. */
export class LoginRefused extends NeedsOperator {
  constructor(protocol: Protocol, words: string, { isToken }: Login) {
    const advice = isToken
      ? `Check that the OAuth app may use ${protocol} for this mailbox.`
      : 'Check the user name and the password. Many providers want an app password, or OAuth.';
    super(`The ${protocol} server refused the login (${words})`, advice);
  }
}

/** The mailbox's servers and credentials, as they are at each use. */
export class Account {
  readonly #tokens: AccessTokens;

  constructor(readonly context: Context) {
    this.#tokens = new AccessTokens(context);
  }

  get from(): { name: string; address: string } {
    const given = this.context.credential('fromAddress').trim();
    const [, name = '', address = given] = /^([^<]*)<([^<>]*)>$/.exec(given) ?? [];
    if (MAIL_ADDRESS.test(address)) return { name: name.trim().replace(/^"|"$/g, ''), address: address.toLowerCase() };
    throw new NeedsOperator('fromAddress is not an address', 'Give it one such as bot@example.com.');
  }

  /** The addresses at which people reach the bot. */
  get ownAddresses(): string[] {
    return [this.from.address, this.context.credential('imapUsername').toLowerCase()];
  }

  get authServId(): string | undefined {
    const isGmail = this.context.credential('imapHost').toLowerCase() === 'imap.gmail.com';
    return this.context.settings.authServId ?? (isGmail ? 'mx.google.com' : undefined);
  }

  host(protocol: Protocol): string {
    const host = this.#ofSmtp(protocol, 'smtpHost') ?? this.context.credential('imapHost');
    if (/[\s/@]|^[^:]*:\d+$/.test(host)) {
      throw new NeedsOperator(`The ${protocol} host is not a bare name`, 'Leave out the scheme and the port.');
    }
    if (this.context.settings.tls || LOOPBACK.test(host)) return host;
    throw new NeedsOperator(`TLS is off, and ${host} is not this machine`, 'Remove "tls": false.');
  }

  /** An access token can be revoked before its time, so one that is refused is renewed once. */
  async signIn<T>(protocol: Protocol, attempt: (login: Login) => Promise<T>): Promise<T> {
    const { context } = this;
    const user = this.#ofSmtp(protocol, 'smtpUsername') ?? context.credential('imapUsername');
    const password = this.#ofSmtp(protocol, 'smtpPassword');
    if (password || !context.settings.oauth) {
      return attempt({ user, secret: password ?? context.credential('imapPassword'), isToken: false });
    }
    const secret = await this.#tokens.get();
    try {
      return await attempt({ user, secret, isToken: true });
    } catch (error) {
      if (!(error instanceof LoginRefused)) throw error;
      return attempt({ user, secret: await this.#tokens.get(secret), isToken: true });
    }
  }

  #ofSmtp(protocol: Protocol, id: string): string | undefined {
    return (protocol === 'SMTP' && this.context.optionalCredential(id)) || undefined;
  }
}
