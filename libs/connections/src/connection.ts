import { AsyncLocalStorage } from 'node:async_hooks';
import type { ConnectionConfig } from '@gatehouse/config';
import {
  type Address,
  type Channel,
  ChannelFailure,
  type ChannelState,
  DEFAULT_WORKSPACE,
  workspaceOf,
  type Envelope,
  envelopeOf,
  type InboundEvent,
  type Log,
  type Proof,
  type WebhookRequest,
} from '@gatehouse/core';
import { openNetwork, publicNetwork } from '@gatehouse/http';
import type { Store } from '@gatehouse/store';
import { type Logger, logOfType } from '@gatehouse/telemetry';

export interface ConnectionHost {
  store: { channelNotes: Pick<Store['channelNotes'], 'of'> };
  log: Logger;
  publicUrl?: string;
}

export const networkOf = (connection: string) =>
  workspaceOf(connection) === DEFAULT_WORKSPACE ? openNetwork : publicNetwork;

/** The value that a credential has during one check of a signature, and for nothing else. */
const tried = new AsyncLocalStorage<{ id: string; value: string }>();

/** A configured connection, with its channel. */
export class Connection {
  readonly name: string;
  readonly log: Log;
  readonly state: ChannelState;
  readonly channel: Channel;
  private readonly retirement = new AbortController();
  /** Aborts once the connection has been changed or removed. */
  readonly retired = this.retirement.signal;

  constructor(
    readonly config: ConnectionConfig,
    { store, log, publicUrl }: ConnectionHost,
  ) {
    const { name, type, settings, credentials, allowFrom } = config;
    this.name = name;
    this.log = log.child({ connection: name, log: logOfType(type) });
    this.state = store.channelNotes.of(name);
    this.channel = config.channelType.create({
      name,
      settings,
      credential: (id) => this.credential(id),
      optionalCredential: (id) => (credentials.has(id) ? this.credential(id) : undefined),
      ...networkOf(name),
      state: this.state,
      wantsVouching: (claim) => allowFrom.some((entry) => entry.toLowerCase() === claim),
      webhookUrl: publicUrl && `${publicUrl}/webhooks/${type}/${name}`,
      log: this.log,
    });
  }

  /** Why the connection cannot work, while one of its secrets is unset or plainly of the wrong kind. */
  get secretFault(): string | undefined {
    for (const { id, label, expectedPrefix = '', prefixError } of this.config.channelType.descriptor.credentials) {
      const secret = this.config.credentials.get(id);
      const value = secret?.read();
      if (secret && !value) return secret.whenUnset;
      if (value && !value.startsWith(expectedPrefix))
        return prefixError ?? `${label} must start with ${expectedPrefix}.`;
    }
    return undefined;
  }

  /** Whether a connector holds it. */
  get isLeased(): boolean {
    return this.channel.listen !== undefined || this.channel.catchUp !== undefined;
  }

  /** Talk in a group that is not meant for the bot goes no further than this, and is stored nowhere. */
  envelopesOf(events: InboundEvent[]): Envelope[] {
    return events
      .filter((event) => event.kind !== 'message' || event.addressed || !this.config.requireMention)
      .map((event) => envelopeOf(this.name, event));
  }

  /** A command as people must write it here. */
  commandOf(words: string): string {
    const { channel } = this;
    return `${channel.commandPrefix?.() ?? `${channel.keywordPrefix?.() ?? ''}/`}${words}`;
  }

  /** A secret's file and the platform never change at the same instant, so either side may be ahead. */
  async verify(request: WebhookRequest): Promise<Proof> {
    const { webhook } = this.channel;
    if (!webhook) return false;
    const secrets = this.config.channelType.descriptor.credentials.filter(({ secret }) => secret);
    const used = secrets.map(({ id }) => this.config.credentials.get(id)?.read());
    const proof = await webhook.verify(request);
    if (proof) return proof;
    for (const [index, { id }] of secrets.entries()) {
      for (const value of this.config.credentials.get(id)?.recent?.() ?? []) {
        const other = value !== used[index] && (await tried.run({ id, value }, () => webhook.verify(request)));
        if (other) return other;
      }
    }
    return false;
  }

  retire(): void {
    this.retirement.abort();
  }

  audienceOf(to: Address): 'public' | 'staff' {
    return this.config.audience ?? (this.channel.isPublic?.(to) ? 'public' : 'staff');
  }

  private credential(id: string): string {
    const secret = this.config.credentials.get(id);
    const trial = tried.getStore();
    const value = trial?.id === id ? trial.value : secret?.read();
    if (!value) throw new ChannelFailure('credentials', secret?.whenUnset ?? `The connection names no ${id}.`);
    return value;
  }
}
