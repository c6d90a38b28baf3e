import { once } from 'node:events';
import { connect } from 'node:net';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { ChannelFailure, messageOf, NeedsOperator } from '@gatehouse/core';
import type { SMTPConnectionCustomAuthContext, SMTPError } from 'nodemailer/lib/smtp-connection';
import { type Account, type Login, LoginRefused } from './account.js';
import { serverWords } from './words.js';

const TLS_PORT = 465;
// SMTP names no wait. Its "try later" means minutes.
const LATER_MS = 60_000;
const QUOTA_WAIT_MS = 30 * 60_000;

export interface Submission {
  from: string;
  to: string;
  open(): Readable;
}

/** The server took the sender and the recipient, and will not take this content. */
export class ContentRefused extends ChannelFailure {
  constructor(message: string) {
    super('rejected', message);
  }
}

/** Signs in on a connection of its own, and hands over the mail if there is one. */
export async function submit(account: Account, deadline: AbortSignal, mail?: Submission): Promise<void> {
  const { default: SMTPConnection } = await import('nodemailer/lib/smtp-connection');
  const { smtpPort: port, tls } = account.context.settings;
  const host = account.host('SMTP');
  const dialing = account.context.dial(host);

  await account.signIn('SMTP', async (login) => {
    const socket = connect({ ...dialing, host, port, noDelay: true, signal: deadline });
    const smtp = new SMTPConnection({
      connection: socket,
      host,
      port,
      secure: tls && port === TLS_PORT,
      requireTLS: tls,
      ignoreTLS: !tls,
      // Under the name XOAUTH2, nodemailer would want to fetch the token itself.
      customAuth: { TOKEN: (exchange) => presentToken(exchange, login) },
    });
    const broken = new Promise<never>((_, reject) => {
      smtp.on('error', reject);
      // A turn later, so that the server's last words are read first.
      socket
        .on('error', () => undefined)
        .on('close', () => setImmediate(reject, new Error('The connection was closed')));
    });
    let isHandedOver = false;

    async function converse() {
      await once(socket, 'connect');
      await promisify(smtp.connect.bind(smtp))();
      const { user, secret, isToken } = login;
      // A relay that knows us by our address offers no login.
      if (smtp.allowsAuth)
        await promisify(smtp.login.bind(smtp))(isToken ? { user, method: 'TOKEN' } : { user, pass: secret });
      if (!mail) return;
      const source = mail.open().once('end', () => (isHandedOver = true));
      await promisify(smtp.send.bind(smtp))({ from: mail.from, to: [mail.to] }, source);
    }

    try {
      await Promise.race([converse(), broken]);
      smtp.quit();
    } catch (error) {
      smtp.close();
      socket.destroy();
      throw classify(error as SMTPError, {
        server: `${host}:${port}`,
        login,
        isHandedOver,
        timedOut: deadline.aborted,
      });
    }
  });
}

async function presentToken(exchange: SMTPConnectionCustomAuthContext, { user, secret }: Login): Promise<void> {
  const proof = Buffer.from(`user=${user}\x01auth=Bearer ${secret}\x01\x01`).toString('base64');
  const first = await exchange.sendCommand(`AUTH XOAUTH2 ${proof}`);
  // A refusal comes as a challenge, and its code only after an empty line.
  const { status } = first.status === 334 ? await exchange.sendCommand('') : first;
  if (status !== 235) throw new Error('The token was refused');
}

interface Attempt {
  server: string;
  login: Login;
  /** The last byte may have left, so the server may have the mail. */
  isHandedOver: boolean;
  timedOut: boolean;
}

function classify(error: SMTPError, { server, login, isHandedOver, timedOut }: Attempt): ChannelFailure {
  const { responseCode, command = '', code } = error;
  const words = serverWords(error.response ?? messageOf(error), login.secret);
  if (!responseCode) {
    const cause = `The SMTP server at ${server} ${timedOut ? 'did not answer in time' : `failed: ${words}`}`;
    return new ChannelFailure(isHandedOver ? 'uncertain' : 'retry', cause, { timedOut });
  }
  const cause = `The SMTP server answered ${words}`;
  if (responseCode < 500) return new ChannelFailure('retry', cause, { retryAfterMs: LATER_MS });
  // Gmail's daily quota has a permanent code, and passes.
  if (/^550[ -]5\.4\.5 /.test(words)) {
    return new ChannelFailure('retry', cause, { retryAfterMs: QUOTA_WAIT_MS, wholeConnection: true });
  }
  if (code === 'EAUTH' || responseCode === 530) return new LoginRefused('SMTP', words, login);
  if (command === 'DATA') return new ContentRefused(cause);
  if (command === 'RCPT TO') return new ChannelFailure('rejected', cause);
  const advice =
    command === 'MAIL FROM'
      ? 'Check that this account may send as fromAddress.'
      : 'Check smtpPort, and that the server offers TLS.';
  return new NeedsOperator(cause, advice);
}
