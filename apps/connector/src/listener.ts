import type { Bus } from '@gatehouse/bus';
import type { Connection } from '@gatehouse/connections';
import { backoffMs, ChannelFailure, type InboundEvent, messageOf, pause, tasksUntil } from '@gatehouse/core';
import type { IntakeState, Store } from '@gatehouse/store';

const STORE_PATIENCE_MS = 10_000;
const LONGEST_BACKOFF_MS = 30_000;
const CHECK_CREDENTIALS_MS = 1000;

/** Keeps one connection listening for as long as its lease is held. */
export class Listener {
  private failures = 0;
  private state?: IntakeState;

  constructor(
    private readonly connection: Connection,
    private readonly bus: Bus,
    private readonly store: Store,
  ) {}

  async run(lease: AbortSignal): Promise<void> {
    this.report('connecting');
    while (!lease.aborted) {
      const credentials = this.credentials();
      try {
        await this.listen(lease);
      } catch (error) {
        if (lease.aborted) return;
        await this.recover(error, credentials, lease);
      }
    }
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const { channel, secretFault } = this.connection;
    if (secretFault) throw new ChannelFailure('credentials', secretFault);
    await channel.listen?.({
      signal,
      store: (events: InboundEvent[]) => this.bus.publish(this.connection.envelopesOf(events), STORE_PATIENCE_MS),
      healthy: () => this.markHealthy(),
      every: tasksUntil(signal, () => undefined),
    });
  }

  private markHealthy(): void {
    this.failures = 0;
    if (this.state === 'connected') return;
    this.connection.log.info({}, 'Connected');
    this.report('connected');
  }

  private async recover(error: unknown, credentials: string, lease: AbortSignal): Promise<void> {
    const failure = error instanceof ChannelFailure ? error : undefined;
    const cause = messageOf(error);
    if (failure?.kind === 'credentials') {
      this.connection.log.error({}, `This connection is stopped. ${cause}`);
      this.report('error', cause);
      // Asking again with what was refused would get the bot banned, so wait for something new.
      while (!lease.aborted && this.credentials() === credentials) await pause(CHECK_CREDENTIALS_MS, lease);
      return;
    }
    const waitMs = Math.max(failure?.details.retryAfterMs ?? 0, backoffMs(++this.failures, 500, LONGEST_BACKOFF_MS));
    this.connection.log.warn({ error: cause, waitMs }, 'The connection broke; reconnecting');
    this.report('connecting', cause);
    await pause(waitMs, lease);
  }

  private credentials(): string {
    return JSON.stringify([...this.connection.config.credentials.values()].map((secret) => secret.read()));
  }

  private report(state: IntakeState, error?: string): void {
    this.state = state;
    this.store.connectionStates.reportIntake(this.connection.name, state, error);
  }
}
