import { inspect } from 'node:util';
import {
  type Address,
  type Channel,
  ChannelFailure,
  type ChannelContext,
  type ChannelType,
  type InboundEvent,
  type InboundMessage,
  type Outgoing,
  renderParts,
  tasksUntil,
} from '@gatehouse/core';
import { openNetwork } from '@gatehouse/http';
import type { Delivery, FakePlatform, Said } from '../fake-platform.js';
import { until } from '../until.js';
import { memoryState } from './memory-state.js';

export type Connection = Pick<FakePlatform, 'connection' | 'env' | 'lacks'>;

/** One call of `listen`. */
export interface Listening {
  /** Settles as `listen` does. */
  ended: Promise<void>;
  healthy(): Promise<unknown>;
  stop(): Promise<void>;
}

/** A channel on the real HTTP client, with what the services would put around it. */
export class ChannelHarness {
  readonly channel: Channel;
  readonly state: ChannelContext['state'];
  readonly stored: InboundEvent[] = [];
  readonly logs: string[] = [];
  /** Runs before each store of a channel that listens, and may hold it up or fail it. */
  beforeStore?: (events: InboundEvent[]) => void | Promise<void>;
  /** The names given to `intake.every`. */
  readonly tasks = new Set<string>();
  #listening?: Listening;
  #parts = 0;
  readonly #takesNoAck: boolean;

  constructor(type: ChannelType, { connection, env, lacks }: Connection, context: Partial<ChannelContext> = {}) {
    const { descriptor } = type;
    this.#takesNoAck = lacks?.includes('acknowledgement') ?? false;
    const settings = Object.entries(connection).filter(([key]) => key in descriptor.settings.shape);
    const write = (fields: object, message: string) => void this.logs.push(`${message} ${inspect(fields)}`);
    this.state = context.state ?? memoryState();
    this.channel = type.create({
      name: 'under-test',
      settings: descriptor.settings.parse(Object.fromEntries(settings)),
      credential: (id) => env[variableOf(connection, id)] ?? '',
      optionalCredential: (id) => env[variableOf(connection, id)],
      ...openNetwork,
      state: this.state,
      wantsVouching: () => false,
      log: { debug: write, info: write, warn: write, error: write },
      ...context,
    });
  }

  /** Calls `listen`, unless a call is still running. */
  listen(): Listening {
    if (this.#listening) return this.#listening;
    if (!this.channel.listen) throw new Error('This channel does not listen');
    const lease = new AbortController();
    let isHealthy = false;
    const failedTask = Promise.withResolvers<never>();
    const listening = this.channel.listen({
      signal: lease.signal,
      store: async (events) => {
        await this.beforeStore?.(events);
        this.stored.push(...overTheBus(events));
      },
      healthy: () => (isHealthy = true),
      every: tasksUntil(lease.signal, failedTask.reject, (task) => this.tasks.add(task)),
    });
    const ended = Promise.race([listening, failedTask.promise]).finally(() => {
      lease.abort();
      this.#listening = undefined;
    });
    const settled = ended.catch(() => {});
    this.#listening = {
      ended,
      healthy: () => until(() => isHealthy),
      stop() {
        lease.abort();
        return settled;
      },
    };
    return this.#listening;
  }

  /** The events that were stored by the time that the delivery was acknowledged. */
  async receive(delivery: Delivery): Promise<InboundEvent[]> {
    const { request } = delivery;
    const { webhook } = this.channel;
    if (webhook && request) {
      if (!(await webhook.verify(request))) throw new Error("The channel refused the platform's own signature");
      return overTheBus((await webhook.parse(request)).events);
    }
    const known = this.stored.length;
    const accepted = await Promise.race([delivery.accepted(), this.listen().ended]);
    if (!accepted) throw new Error('The channel did not acknowledge the delivery');
    if (this.#takesNoAck) await until(() => this.stored.length > known);
    return this.stored.slice(known);
  }

  async receiveMessage(delivery: Delivery): Promise<InboundMessage> {
    const events = await this.receive(delivery);
    if (events.length === 1 && events[0]?.kind === 'message') return events[0];
    throw new Error(`Expected one message, and got ${inspect(events)}`);
  }

  /** The parts of a reply, as egress would make them. */
  parts(to: Address, markdown: string): Outgoing[] {
    const { format } = this.channel;
    const texts = format ? renderParts(markdown, format) : [markdown];
    return texts.map((text) => ({ to, text, key: `reply-1.${++this.#parts}` }));
  }

  part(to: Address, markdown: string): Outgoing {
    const [only, ...more] = this.parts(to, markdown);
    if (!only || more.length > 0) throw new Error('The text is not one part');
    return only;
  }

  async stop(): Promise<void> {
    await this.#listening?.stop();
  }
}

/** A harness with the fake that it is connected to. */
export class PlatformHarness<Fake extends FakePlatform = FakePlatform> extends ChannelHarness {
  constructor(
    type: ChannelType,
    readonly fake: Fake,
  ) {
    super(type, fake);
  }

  hear(said: Said): Promise<InboundMessage> {
    return this.receiveMessage(this.fake.say(said));
  }

  /** Someone asks in the thread, and this is the reply, not yet sent. */
  async reply(markdown: string, place: Pick<Said, 'thread' | 'group'> = { thread: 1 }): Promise<Outgoing> {
    const { replyTo } = await this.hear({ ...place, text: 'a question' });
    return this.part(replyTo, markdown);
  }

  /** The events that the platform's word on earlier sends becomes. */
  async hearReceipts(): Promise<InboundEvent[]> {
    const events = [];
    for (const receipt of this.fake.receipts?.() ?? []) events.push(...(await this.receive(receipt)));
    return events;
  }

  shownTexts(thread = 1): string[] {
    return this.fake.shown(thread).map(({ text }) => text);
  }

  override async stop(): Promise<void> {
    await super.stop();
    await this.fake.close();
  }
}

export function variableOf(connection: Connection['connection'], credentialId: string): string {
  return String(connection[`${credentialId}EnvVar`]);
}

/** The `ChannelFailure` that the call ends in. Any other end fails the test. */
export async function failureOf(call: Promise<unknown> | undefined): Promise<ChannelFailure> {
  try {
    await call;
  } catch (error) {
    if (error instanceof ChannelFailure) return error;
    throw error;
  }
  throw new Error('The call did not fail');
}

function overTheBus(events: InboundEvent[]): InboundEvent[] {
  return JSON.parse(JSON.stringify(events)) as InboundEvent[];
}
