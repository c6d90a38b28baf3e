import { randomUUID } from 'node:crypto';
import type { Delivery, FakePlatform } from '../fake-platform.js';
import { startFakeServer } from '../fake-server.js';
import { until } from '../until.js';
import type { Certificate } from './certificate.js';
import { AUTH_SERV_ID, BOT_ADDRESS, composeMail, type Draft, personAt } from './compose.js';
import { startDovecot } from './dovecot.js';
import { ImapFront } from './imap-front.js';
import { Maildir } from './maildir.js';
import { type SentMail, type SmtpFault, startSmtp } from './smtp.js';
import { TokenServer } from './token-server.js';

export interface FakeEmail extends FakePlatform {
  /** Like `say`, for any mail or any bytes. */
  deliver(mail: Draft | string | Buffer): Delivery;
  /** All that the bot has sent, oldest first. */
  sent: SentMail[];
  failSends(...faults: SmtpFault[]): void;
  inbox: Maildir;
  imap: ImapFront;
  tokens: TokenServer;
}

interface Options {
  /** The connection signs in with OAuth, and has no password. */
  oauth?: boolean;
  /** IMAP is served over TLS, and SMTP demands STARTTLS. */
  certificate?: Certificate;
  maxBytes?: number;
}

const rootOf = (thread: number) => `<thread-${thread}@example.org>`;

/** A mail provider made of real servers. `shown` gives the HTML of a mail, and `accepted` waits until one is marked read. */
export async function startFakeEmail({ oauth, certificate, maxBytes = 25e6 }: Options = {}): Promise<FakeEmail> {
  const password = `password-${randomUUID()}`;
  const tokens = new TokenServer(BOT_ADDRESS);
  const provider = await startFakeServer((call, response) => tokens.handle(call, response));
  const dovecot = await startDovecot({ user: BOT_ADDRESS, password, tokenInfoUrl: `${provider.url}/info?token=` });
  const inbox = new Maildir(dovecot.maildir);
  const imap = new ImapFront(dovecot.port, certificate);
  const smtp = await startSmtp({
    address: BOT_ADDRESS,
    admits: (login) =>
      login.username === BOT_ADDRESS &&
      (login.password === password || tokens.accessTokens.has(login.accessToken ?? '')),
    certificate,
    maxBytes,
  });
  let closing: Promise<unknown> | undefined;

  // A bot leaves alone what was there before its first look, so mail is in transit until then.
  const firstLook = Promise.withResolvers<void>();
  imap.onCommand = (command) => command.includes(' UID SEARCH ') && firstLook.resolve();

  function deliver(mail: Draft | string | Buffer): Delivery {
    const source = typeof mail === 'string' || Buffer.isBuffer(mail) ? mail : composeMail(mail);
    let name: string | undefined;
    const add = () => void firstLook.promise.then(() => (name = closing ? undefined : inbox.add(source)));
    add();
    return { accepted: () => until(() => !!closing || (name && inbox.isSeen(name))).then(() => !closing), repeat: add };
  }

  const begun = new Set<number>();
  const sentIn = (thread: number) => smtp.sent.filter(({ references }) => references?.startsWith(rootOf(thread)));
  const credentials = {
    imapHost: '127.0.0.1',
    imapUsername: BOT_ADDRESS,
    fromAddress: BOT_ADDRESS,
    ...(oauth
      ? {
          oauthClientId: tokens.clientId,
          oauthClientSecret: tokens.clientSecret,
          oauthRefreshToken: tokens.refreshToken,
        }
      : { imapPassword: password }),
  };
  const variableOf = (id: string) => `EMAIL_${id.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

  return {
    connection: {
      type: 'email',
      ...Object.fromEntries(Object.keys(credentials).map((id) => [`${id}EnvVar`, variableOf(id)])),
      imapPort: await imap.listen(),
      smtpPort: smtp.port,
      authServId: AUTH_SERV_ID,
      ...(!certificate && { tls: false }),
      ...(oauth && { oauth: { tokenUrl: `${provider.url}/token` } }),
    },
    env: Object.fromEntries(Object.entries(credentials).map(([id, value]) => [variableOf(id), value])),
    lacks: ['groups', 'retry-after'],
    senderId: personAt,
    say({ thread, from, text, file }) {
      const root = rootOf(thread);
      const headers = begun.has(thread) ? { 'In-Reply-To': root, References: root } : { 'Message-ID': root };
      begun.add(thread);
      return deliver({ from, text, files: file && [file], headers });
    },
    deliver,
    shown: (thread) =>
      sentIn(thread).map(({ messageId = '', html = '' }) => ({ id: messageId, text: html, buttons: [] })),
    shownFiles: (thread) =>
      sentIn(thread).flatMap(({ attachments }) =>
        attachments.map(({ content }) => ({ bytes: Buffer.from(content as ArrayBuffer) })),
      ),
    sent: smtp.sent,
    failSends: (...faults) => void smtp.faults.push(...faults),
    inbox,
    imap,
    tokens,
    async close() {
      imap.close();
      smtp.close();
      await (closing ??= Promise.all([dovecot.stop(), provider.close()]));
    },
  };
}
