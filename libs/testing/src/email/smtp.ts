import { once } from 'node:events';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Email } from 'postal-mime';
import type { SendFault } from '../fake-platform.js';
import type { Certificate } from './certificate.js';

export type SentMail = Email & { envelope: { from: string; to: string[] }; source: string; overTls: boolean };

/** Besides the faults of every platform, any refusal of a recipient, such as "451 4.7.1 Greylisted". */
export type SmtpFault = SendFault | `${number} ${string}`;

interface Options {
  address: string;
  admits: (login: { username?: string; password?: string | null; accessToken?: string }) => boolean;
  certificate?: Certificate;
  maxBytes: number;
}

const AT_RECIPIENT: Partial<Record<SmtpFault, string>> = {
  'rate-limit': '450 4.2.1 You are sending too fast',
  forbidden: '550 5.1.1 No such user',
};

const refusal = (line: string) => Object.assign(new Error(line.slice(4)), { responseCode: parseInt(line) });

/** A real submission server. It takes mail from one account, and keeps it. */
export async function startSmtp({ address, admits, certificate, maxBytes }: Options) {
  const [{ SMTPServer }, { default: PostalMime }] = await Promise.all([import('smtp-server'), import('postal-mime')]);
  const sent: SentMail[] = [];
  const faults: SmtpFault[] = [];
  const sockets = new Map<number | undefined, Socket>();

  const smtp = new SMTPServer({
    ...certificate,
    disabledCommands: certificate ? [] : ['STARTTLS'],
    allowInsecureAuth: !certificate,
    authMethods: ['PLAIN', 'LOGIN', 'XOAUTH2'],
    disableReverseLookup: true,
    size: maxBytes,
    onAuth(login, _session, done) {
      const isRefused = faults[0] === 'bad-credentials' && faults.shift();
      if (!isRefused && admits(login)) done(null, { user: login.username });
      else if (login.method === 'XOAUTH2') done(null, { data: { status: '401', schemes: 'bearer', scope: 'mail' } });
      else done(refusal('535 5.7.8 Username and password not accepted'));
    },
    onMailFrom: (from, _session, done) =>
      done(from.address === address ? undefined : refusal('553 5.7.1 Sender address not owned by user')),
    onRcptTo(_to, _session, done) {
      const [fault] = faults;
      const line = fault && (/^\d/.test(fault) ? fault : AT_RECIPIENT[fault]);
      if (line) faults.shift();
      done(line ? refusal(line) : undefined);
    },
    onData(stream, { envelope: { mailFrom, rcptTo }, remotePort, secure }, done) {
      const envelope = { from: mailFrom ? mailFrom.address : '', to: rcptTo.map((to) => to.address) };
      const keep = async (bytes: Buffer) => {
        if (stream.sizeExceeded) return done(refusal('552 5.3.4 Message too big'));
        const fault = faults.shift();
        // SMTP has no answer that leaves the outcome open, so a server's error is a crash before it keeps the mail.
        if (fault !== 'server-error') {
          sent.push({ ...(await PostalMime.parse(bytes)), envelope, source: bytes.toString(), overTls: secure });
        }
        if (!fault) done();
        else if (fault !== 'hang') sockets.get(remotePort)?.destroy();
      };
      buffer(stream).then(keep).catch(done);
    },
  });
  smtp.on('error', () => undefined);
  smtp.server.on('connection', (socket: Socket) => sockets.set(socket.remotePort, socket));
  await once(smtp.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (smtp.server.address() as AddressInfo).port,
    sent,
    faults,
    close() {
      smtp.server.close();
      for (const socket of sockets.values()) socket.destroy();
    },
  };
}
