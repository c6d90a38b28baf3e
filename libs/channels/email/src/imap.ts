import { addAbortListener } from 'node:events';
import { ChannelFailure, messageOf } from '@gatehouse/core';
import type { ImapFlow, ImapFlowError, ImapFlowOptions } from 'imapflow';
import { type Account, LoginRefused } from './account.js';
import { serverWords } from './words.js';

const STARTTLS_PORT = 143;
const CONNECT_TIMEOUT_MS = 15_000;
const BUSY_CODES = ['UNAVAILABLE', 'INUSE', 'LIMIT', 'SERVERBUG'];

export interface Inbox {
  client: ImapFlow;
  uidValidity: string;
  /** The highest UID that had been given when the inbox was opened. */
  lastUid: number;
}

/** A connection of its own, which closes when the signal aborts. Only one that `watches` may mark mail, and idles. */
export async function openInbox(account: Account, signal: AbortSignal, watches = false): Promise<Inbox> {
  const { ImapFlow } = await import('imapflow');
  const options = optionsOf(account, watches);
  return account.signIn('IMAP', async (login) => {
    signal.throwIfAborted();
    const { user, secret, isToken } = login;
    const client = new ImapFlow({ ...options, auth: isToken ? { user, accessToken: secret } : { user, pass: secret } });
    const onAbort = addAbortListener(signal, () => client.close());
    // A broken link also fails the command under way, and closes the client.
    client.on('error', () => client.close()).once('close', () => onAbort[Symbol.dispose]());
    try {
      await client.connect();
      const { uidValidity, uidNext, exists } = await client.mailboxOpen('INBOX', { readOnly: !watches });
      // Not every server gives UIDNEXT.
      const newest = !uidNext && exists > 0 && (await client.fetchOne('*', { uid: true }));
      return { client, uidValidity: String(uidValidity), lastUid: newest ? newest.uid : (uidNext || 1) - 1 };
    } catch (error) {
      client.close();
      const words = serverWords(wordsOf(error), secret);
      if ((error as ImapFlowError).authenticationFailed && !isBusy(error)) throw new LoginRefused('IMAP', words, login);
      throw new ChannelFailure('retry', `Could not open the inbox at ${options.host}:${options.port}: ${words}`);
    }
  });
}

function optionsOf(account: Account, watches: boolean): ImapFlowOptions {
  const { imapPort: port, tls } = account.context.settings;
  const host = account.host('IMAP');
  const upgrades = tls && port === STARTTLS_PORT;
  return {
    host,
    port,
    secure: tls && !upgrades,
    doSTARTTLS: upgrades,
    // These reach the socket whether or not it starts with TLS.
    tls: account.context.dial(host),
    logger: false,
    disableCompression: true,
    disableAutoIdle: !watches,
    autoIdleDelay: 100,
    maxIdleTime: 4 * 60_000,
    connectionTimeout: CONNECT_TIMEOUT_MS,
    greetingTimeout: CONNECT_TIMEOUT_MS,
  };
}

/** The server says that the fault is its own, and will pass. */
export function isBusy(error: unknown): boolean {
  const { code, serverResponseCode = '' } = error as ImapFlowError;
  // Gmail has no code for its limit on connections.
  return code === 'ETHROTTLE' || BUSY_CODES.includes(serverResponseCode) || /too many simul/i.test(wordsOf(error));
}

function wordsOf(error: unknown): string {
  return (error as ImapFlowError).responseText ?? messageOf(error);
}

export function imapFailure(error: unknown): ChannelFailure {
  if (error instanceof ChannelFailure) return error;
  return new ChannelFailure('retry', `Could not read the inbox: ${serverWords(wordsOf(error))}`, {
    retryAfterMs: (error as ImapFlowError).throttleReset,
  });
}
