import { ChannelFailure, type InboundEvent, type Intake, messageOf } from '@gatehouse/core';
import type { SearchObject } from 'imapflow';
import type { Account } from './account.js';
import { fetchMail } from './fetch.js';
import { imapFailure, type Inbox, isBusy } from './imap.js';
import { parseMail } from './parse.js';
import type { Dropped } from './screening.js';
import type { SentMail } from './sent-mail.js';

const DAY_MS = 24 * 60 * 60_000;
/** Each is on a new connection that worked until it came to this mail. */
export const MAX_READ_FAILURES = 8;

type Cursor = {
  uidValidity: string;
  /** All mail up to this is dealt with. */
  uid: number;
  arrivedAt: number;
  /** The attempts at the next mail that failed. */
  failures?: number;
  /** While a rebuilt inbox is read again: the mail up to `lastUid` counts only if it came `since`. */
  rescan?: Rescan;
};

type Rescan = { since: number; lastUid: number };

/** Stores what lies beyond the cursor, in order, and moves the cursor after each mail. */
export class InboxReader {
  #cursor!: Cursor;
  readonly #key: string;

  constructor(
    private readonly account: Account,
    private readonly sentMail: SentMail,
    private readonly inbox: Inbox,
    private readonly intake: Intake,
  ) {
    this.#key = `cursor:${account.context.credential('imapUsername').toLowerCase()}`;
  }

  async start(): Promise<void> {
    const { uidValidity, lastUid } = this.inbox;
    const kept = await this.account.context.state.get<Cursor>(this.#key);
    // Mail from before the first start is not for the bot.
    if (!kept) return this.#move({ uidValidity, uid: lastUid, arrivedAt: Date.now() });
    this.#cursor = kept;
    if (kept.uidValidity === uidValidity) return;
    const since = kept.rescan?.since ?? Math.floor(kept.arrivedAt / 1000) * 1000;
    this.account.context.log.warn({ since: new Date(since) }, 'The inbox was rebuilt. Reading its recent mail again');
    await this.#move({ uidValidity, uid: 0, arrivedAt: kept.arrivedAt, rescan: { since, lastUid } });
  }

  async readNew(): Promise<void> {
    if (this.#cursor.rescan) await this.#rescan(this.#cursor.rescan);
    // "n:*" always has the newest mail, even one below n.
    const uids = await this.#search({ uid: `${this.#cursor.uid + 1}:*` });
    for (const uid of uids.filter((each) => each > this.#cursor.uid)) await this.#take(uid);
    this.intake.healthy();
  }

  /** The UIDs are void, so mail is told by when it came. What was stored before is dropped as a repeat. */
  async #rescan({ since, lastUid }: Rescan): Promise<void> {
    // A search knows only days. A restore may give years of mail a new time of arrival, but not a new Date.
    const uids = await this.#search({
      since: new Date(since - DAY_MS),
      not: { sentBefore: new Date(since - 7 * DAY_MS) },
    });
    for (const uid of uids.filter((each) => each > this.#cursor.uid && each <= lastUid)) await this.#take(uid);
    await this.#move({ ...this.#cursor, uid: lastUid, rescan: undefined });
  }

  async #search(query: SearchObject): Promise<number[]> {
    const { client } = this.inbox;
    // Some servers show new mail only after this.
    await client.noop().catch(() => undefined);
    const uids = await client.search(query, { uid: true }).catch(() => undefined);
    if (uids) return uids;
    throw new ChannelFailure(
      'retry',
      client.usable ? 'The IMAP server refused a search' : 'The IMAP connection was closed',
    );
  }

  async #take(uid: number): Promise<void> {
    const outcome = await this.#read(uid);
    const event = outcome && 'kind' in outcome ? outcome : undefined;
    if (event) await this.intake.store([event]);
    else if (outcome && 'level' in outcome) {
      this.account.context.log[outcome.level]({ uid, from: outcome.from }, `Dropped a mail. ${outcome.reason}`);
    }
    const arrivedAt = Math.max(this.#cursor.arrivedAt, Math.min(event?.sentAt ?? 0, Date.now()));
    await this.#move({ ...this.#cursor, uid, arrivedAt, failures: undefined });
    // Only for people who look at the inbox: what stays unread was not taken.
    if (event) await this.inbox.client.messageFlagsAdd(String(uid), ['\\Seen'], { uid: true }).catch(() => undefined);
    this.intake.healthy();
  }

  async #read(uid: number): Promise<InboundEvent | Dropped | undefined> {
    const { ownAddresses, authServId, context } = this.account;
    try {
      const mail = await fetchMail(this.inbox, uid);
      if (!mail || mail.arrivedAt < (this.#cursor.rescan?.since ?? 0)) return undefined;
      return await parseMail(mail, { ownAddresses, authServId, answerCc: context.settings.answerCc }, this.sentMail);
    } catch (error) {
      if (error instanceof ChannelFailure || isBusy(error) || this.intake.signal.aborted) throw imapFailure(error);
      // A server may hang up on a damaged mail every time, which must not hold up the rest for good.
      const failures = (this.#cursor.failures ?? 0) + 1;
      if (failures >= MAX_READ_FAILURES)
        return { reason: `It could not be read in ${failures} attempts: ${messageOf(error)}`, level: 'warn' };
      await this.#move({ ...this.#cursor, failures });
      throw imapFailure(error);
    }
  }

  async #move(cursor: Cursor): Promise<void> {
    // Once the lease is lost, the cursor is the successor's.
    this.intake.signal.throwIfAborted();
    await this.account.context.state.set(this.#key, cursor);
    this.#cursor = cursor;
  }
}
