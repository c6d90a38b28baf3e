import type { Intake } from '@gatehouse/core';
import type { Account } from './account.js';
import { type Inbox, openInbox } from './imap.js';
import { InboxReader } from './reader.js';
import type { SentMail } from './sent-mail.js';

export const preload = (): Promise<unknown> =>
  Promise.all([import('imapflow'), import('postal-mime'), import('html-to-text'), import('email-reply-parser')]);

export async function listen(account: Account, sentMail: SentMail, intake: Intake): Promise<void> {
  let inbox: Inbox | undefined;
  try {
    inbox = await openInbox(account, intake.signal, true);
    const reader = new InboxReader(account, sentMail, inbox, intake);
    await reader.start();

    // IDLE is only a hint, so the poll wakes us too. After a close, the next read fails and ends this.
    let woken = Promise.withResolvers<void>();
    const wake = () => woken.resolve();
    inbox.client.on('exists', wake).on('close', wake);
    intake.every('poll', account.context.settings.pollIntervalSeconds * 1000, wake);
    while (!intake.signal.aborted) {
      woken = Promise.withResolvers();
      await reader.readNew();
      await woken.promise;
    }
  } catch (error) {
    if (!intake.signal.aborted) throw error;
  } finally {
    inbox?.client.close();
  }
}
