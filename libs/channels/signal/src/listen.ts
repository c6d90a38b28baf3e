import { type ChannelContext, ChannelFailure, type Intake, type ListenPolicy, messageOf } from '@gatehouse/core';
import { createParser } from 'eventsource-parser';
import type { Settings } from './descriptor.js';
import { Inbox } from './inbox.js';
import { parseEvent, type Self } from './parse.js';
import type { Daemon } from './transport.js';

export const listenPolicy: ListenPolicy = {
  // The daemon writes a comment every 15 s.
  silenceMs: 120_000,
  task: 'events',
  // Every listener gets every event.
  overlaps: true,
  backoff: { firstMs: 2000, maxMs: 60_000 },
};

export class Listener {
  private readonly inbox: Inbox;

  constructor(
    private readonly daemon: Daemon,
    private readonly context: ChannelContext<Settings>,
  ) {
    this.inbox = new Inbox(context);
  }

  async listen(intake: Intake): Promise<void> {
    const hangUp = new AbortController();
    try {
      // While nobody listens, messages wait at Signal. So we connect only when we can store.
      await this.inbox.flush(intake);
      await this.read(intake, hangUp);
    } catch (error) {
      if (intake.signal.aborted) return;
      const cause: unknown = hangUp.signal.reason ?? error;
      throw cause instanceof ChannelFailure ? cause : new ChannelFailure('retry', messageOf(cause));
    } finally {
      hangUp.abort();
      // A process that is stopping waits for this.
      await this.inbox.settled();
    }
  }

  private async read(intake: Intake, hangUp: AbortController): Promise<never> {
    const signal = AbortSignal.any([intake.signal, hangUp.signal]);
    const self: Self = {
      number: this.daemon.account,
      // The daemon gives our number wherever it gives our id, so we can do without the id.
      uuid: await this.daemon.ownId(signal).catch(() => undefined),
      noteToSelf: this.context.settings.noteToSelf,
    };
    const parser = createParser({ onEvent: ({ data }) => this.take(self, data) });
    const decoder = new TextDecoder();

    const stream = await this.daemon.events(signal);
    intake.healthy();
    for await (const bytes of stream) {
      intake.healthy();
      parser.feed(decoder.decode(bytes, { stream: true }));
      // Reading never waits for the store: what lay unread in the socket would be lost when we hang up.
      this.inbox.flush(intake).catch((error: unknown) => hangUp.abort(error));
    }
    throw new ChannelFailure('retry', 'signal-cli ended the event stream');
  }

  private take(self: Self, data: string): void {
    try {
      const heard = parseEvent(self, data);
      if (heard) this.inbox.add(heard);
    } catch (error) {
      this.context.log.warn({ cause: messageOf(error) }, 'Skipped a Signal event');
    }
  }
}
