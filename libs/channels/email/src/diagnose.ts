import { type Diagnosis, type Finding, findingOf, messageOf, NeedsOperator } from '@gatehouse/core';
import type { Account, Protocol } from './account.js';
import { isServer, reportOf } from './authentication.js';
import { readHeaders } from './headers.js';
import { type Inbox, openInbox } from './imap.js';
import { SMTP_TIMEOUT_MS } from './send.js';
import { submit } from './smtp.js';

const MAILS_SAMPLED = 20;
const IMAP_TIMEOUT_MS = 30_000;
const USUAL_PORTS: Record<Protocol, string> = { IMAP: 'imapPort (993, or 143)', SMTP: 'smtpPort (587, or 465)' };

export async function diagnose(account: Account): Promise<Diagnosis> {
  let botName: string;
  try {
    botName = account.from.address;
  } catch (error) {
    return { findings: [findingOf(error)] };
  }
  const findings = await Promise.all([
    checkReceiving(account).catch((error: unknown) => [faultOf('IMAP', error)]),
    checkSending(account).catch((error: unknown) => [faultOf('SMTP', error)]),
  ]);
  return { botName, findings: findings.flat() };
}

function faultOf(protocol: Protocol, error: unknown): Finding {
  if (error instanceof NeedsOperator) return findingOf(error);
  const text = messageOf(error);
  const fix = /certificate/i.test(text)
    ? "Use the host name that is on the server's certificate. For a private authority, set NODE_EXTRA_CA_CERTS."
    : `Check ${protocol.toLowerCase()}Host and ${USUAL_PORTS[protocol]}, and that no firewall blocks the port.`;
  return { level: 'error', text, fix };
}

async function checkSending(account: Account): Promise<Finding[]> {
  await submit(account, AbortSignal.timeout(SMTP_TIMEOUT_MS));
  return [{ level: 'ok', text: `Signed in to the SMTP server ${account.host('SMTP')}.` }];
}

async function checkReceiving(account: Account): Promise<Finding[]> {
  const inbox = await openInbox(account, AbortSignal.timeout(IMAP_TIMEOUT_MS));
  try {
    const findings: Finding[] = [{ level: 'ok', text: `Signed in to the IMAP server ${account.host('IMAP')}.` }];
    if (!['IDLE', 'IMAP4rev2'].some((name) => inbox.client.capabilities.has(name))) {
      const text = 'The IMAP server does not announce new mail, so each waits for the next poll.';
      findings.push({ level: 'warning', text, fix: 'Lower pollIntervalSeconds.' });
    }
    return [...findings, checkAuthServId(account.authServId, await recentServers(inbox))];
  } finally {
    inbox.client.close();
  }
}

/** Who wrote the topmost Authentication-Results of the newest mails, the most frequent first. */
async function recentServers({ client }: Inbox): Promise<string[]> {
  const count = client.mailbox ? client.mailbox.exists : 0;
  const range = `${Math.max(1, count - MAILS_SAMPLED + 1)}:*`;
  const mails = count > 0 ? await client.fetchAll(range, { headers: ['authentication-results'] }) : [];
  const reports = await Promise.all(
    mails.map(({ headers = Buffer.alloc(0) }) => readHeaders(headers).then(reportOf, () => undefined)),
  );
  const servers = reports.flatMap((report) => report?.server ?? []);
  const timesOf = (server: string) => servers.filter((each) => each === server).length;
  return servers.toSorted((one, other) => timesOf(other) - timesOf(one));
}

function checkAuthServId(authServId: string | undefined, servers: string[]): Finding {
  if (authServId && servers.some((server) => isServer(authServId, server))) {
    return { level: 'ok', text: `The mail server reports on senders as "${authServId}".` };
  }
  const [usual] = servers;
  if (usual) {
    const fault = authServId ? `No recent mail was checked by "${authServId}"` : 'authServId is not set';
    const fix = `Set "authServId": "${usual}", if that is your own mail server.`;
    return { level: 'error', text: `${fault}, so every mail is dropped.`, fix };
  }
  return {
    level: authServId ? 'warning' : 'error',
    text: `No recent mail has Authentication-Results${authServId ? '' : ', and authServId is not set'}. Mail is answered only with both.`,
    fix: 'Send the bot a mail from another domain, and run this again. If that does not help, turn on DKIM and DMARC checks in your mail server.',
  };
}
