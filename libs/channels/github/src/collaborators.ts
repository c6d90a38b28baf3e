import { type ChannelContext, ChannelFailure, type InboundMessage } from '@gatehouse/core';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { id, threadOf } from './address.js';
import type { Auth } from './auth.js';
import { COLLABORATORS } from './descriptor.js';
import { ifThere, read } from './transport.js';

const REMEMBER_MS = 60_000;
// A webhook must be answered within ten seconds.
const ASK_WITHIN_MS = 3000;
// Everyone may read a public repository, so "read" proves nothing.
const MAY_PUSH = new Set(['admin', 'maintain', 'write', 'push']);

const access = z.object({ permission: z.string(), user: z.object({ id }).nullish() });

/** Asks GitHub who may push to a repository. A comment's `author_association` is only a hint. */
export class Collaborators {
  private readonly known = new LRUCache<string, boolean, InboundMessage>({
    max: 10_000,
    ttl: REMEMBER_MS,
    fetchMethod: (_key, _stale, { context: message }) => this.ask(message),
  });

  constructor(
    private readonly auth: Auth,
    private readonly context: Pick<ChannelContext, 'wantsVouching' | 'log'>,
  ) {}

  get areWanted(): boolean {
    return this.context.wantsVouching(COLLABORATORS);
  }

  /** Fails when GitHub might answer later. */
  async vouchFor(message: InboundMessage): Promise<InboundMessage> {
    if (!this.areWanted) return message;
    const key = `${threadOf(message.replyTo).repository} ${message.sender.id}`;
    const mayPush = await this.known.fetch(key, { context: message });
    return mayPush ? { ...message, sender: { ...message.sender, vouched: [COLLABORATORS] } } : message;
  }

  /** For when there is no time to ask again. */
  vouchOrDoubt(message: InboundMessage): Promise<InboundMessage> {
    return this.vouchFor(message).catch((error: unknown) => {
      this.doubt(message, error);
      return message;
    });
  }

  private async ask(message: InboundMessage): Promise<boolean> {
    const { sender } = message;
    const place = threadOf(message.replyTo);
    const path = `/repos/${place.repository}/collaborators/${encodeURIComponent(sender.name)}/permission`;
    try {
      const response = await ifThere(this.auth.in(place)('GET', path, { deadline: performance.now() + ASK_WITHIN_MS }));
      const answer = response && read(access, response);
      // A login can pass to another account.
      return MAY_PUSH.has(answer?.permission ?? '') && String(answer?.user?.id ?? sender.id) === sender.id;
    } catch (error) {
      if (!(error instanceof ChannelFailure) || error.kind !== 'rejected') throw error;
      this.doubt(message, error);
      return false;
    }
  }

  private doubt({ sender }: InboundMessage, error: unknown): void {
    if (!(error instanceof ChannelFailure)) throw error;
    this.context.log.warn(
      { sender: sender.id, cause: error.message },
      'GitHub did not say whether the sender is a collaborator, so they do not count as one',
    );
  }
}
