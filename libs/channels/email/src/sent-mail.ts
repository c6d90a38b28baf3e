import type { ChannelState } from '@gatehouse/core';
import { domainOf, type RequestRef } from './address.js';

const KEEP_MS = 90 * 24 * 60 * 60_000;
const OUR_ID = /^<gatehouse\.([a-z\d.-]{1,100})@/i;

export const REQUEST_TAG = /\[gatehouse:([\w-]{1,64})\]/gi;

/** What a reply to a mail of ours, or a bounce of it, needs to know. */
export type SentNote = { key: string; to: string; thread: string; request?: RequestRef };

export const messageIdOf = (key: string, from: string): string => `<gatehouse.${key}@${domainOf(from)}>`;

export const looksOurs = (messageId: string): boolean => OUR_ID.test(messageId);

export class SentMail {
  constructor(private readonly state: ChannelState) {}

  async note(sent: SentNote): Promise<void> {
    await this.state.set(`sent:${sent.key}`, sent, { keepMs: KEEP_MS });
    // An edit gives a request a new code. A subject cannot tell which was read, so it never stands for the later one.
    if (sent.request && !(await this.request(sent.request.id))) {
      await this.state.set(`request:${sent.request.id}`, sent.request, { keepMs: KEEP_MS });
    }
  }

  async find(messageId = ''): Promise<SentNote | undefined> {
    const key = OUR_ID.exec(messageId)?.[1];
    return key ? this.state.get<SentNote>(`sent:${key}`) : undefined;
  }

  request(id: string): Promise<RequestRef | undefined> {
    return this.state.get<RequestRef>(`request:${id}`);
  }
}
