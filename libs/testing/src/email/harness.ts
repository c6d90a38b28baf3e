import type { ChannelState, ChannelType, InboundEvent, InboundMessage, Outgoing } from '@gatehouse/core';
import { ChannelHarness, memoryState } from '../conformance/index.js';
import type { Draft } from './compose.js';
import type { FakeEmail } from './provider.js';
import type { SentMail } from './smtp.js';

/** The email channel on a fake provider, with settings and credentials that a test may change. */
export class MailHarness extends ChannelHarness {
  constructor(
    type: ChannelType,
    readonly fake: FakeEmail,
    {
      settings,
      env,
      state = memoryState(),
    }: { settings?: object; env?: Record<string, string>; state?: ChannelState } = {},
  ) {
    super(type, { connection: { ...fake.connection, ...settings }, env: { ...fake.env, ...env } }, { state });
  }

  hear(mail: Draft | string | Buffer): Promise<InboundMessage> {
    return this.receiveMessage(this.fake.deliver(mail));
  }

  /** What a mail leads to, which may be nothing. Mail is read in order, so one more shows that it has been dealt with. */
  async outcomeOf(mail: Draft | string | Buffer): Promise<{ events: InboundEvent[]; log: string }> {
    const logged = this.logs.length;
    this.fake.deliver(mail);
    const events = await this.receive(this.fake.deliver({ text: 'the next mail' }));
    return { events: events.slice(0, -1), log: this.logs.slice(logged).join('\n') };
  }

  /** Sends, and gives the mail as it arrived. */
  async write(to: Outgoing['to'], markdown: string, more: Partial<Outgoing> = {}) {
    await this.channel.send({ ...this.part(to, markdown), ...more });
    return this.fake.sent.at(-1) as SentMail;
  }
}
