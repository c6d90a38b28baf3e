import type { Bus } from '@gatehouse/bus';
import type { Connection } from '@gatehouse/connections';
import { backoffMs, ChannelFailure, messageOf, pause, settlesWithin, tasksUntil } from '@gatehouse/core';
import type { IntakeState } from '@gatehouse/store';
import type { Holder } from './holder.js';

const BACKOFF = { firstMs: 500, maxMs: 30_000 };
const CHECK_CREDENTIALS_MS = 1000;
const WATCH_EVERY_MS = 30_000;
// A connection that breaks sooner than this after each connect still backs off.
const STEADY_AFTER_MS = 10_000;
const LET_GO_MS = 2000;

/** Keeps one connection listening until told to stop. */
export class Listener {
  private failures = 0;
  private state?: IntakeState;
  private healthySince?: number;

  constructor(
    private readonly connection: Connection,
    private readonly holder: Holder,
    private readonly bus: Bus,
  ) {}

  async run(stop: AbortSignal): Promise<void> {
    this.report('connecting');
    while (!stop.aborted) {
      const credentials = this.credentials();
      const startedAt = performance.now();
      try {
        await this.listen(stop);
        // A rotation raises no backoff, but is never a tight loop either.
        await pause(Math.max(0, startedAt + BACKOFF.firstMs - performance.now()), stop);
      } catch (error) {
        if (!stop.aborted) await this.recover(error, credentials, stop);
      }
    }
  }

  private async listen(stop: AbortSignal): Promise<void> {
    const { channel, secretFault } = this.connection;
    if (secretFault) throw new ChannelFailure('credentials', secretFault);
    const ended = new AbortController();
    const signal = AbortSignal.any([stop, ended.signal]);
    const broken = Promise.withResolvers<never>();
    const every = tasksUntil(signal, broken.reject, (task) => this.holder.nameTask(task));

    let aliveAt = performance.now();
    let hasWorked = false;
    const { silenceMs, task } = channel.listenPolicy ?? {};
    if (task) this.holder.nameTask(task);
    if (silenceMs) {
      every('watchdog', Math.min(WATCH_EVERY_MS, silenceMs / 2), () => {
        if (performance.now() - aliveAt > silenceMs)
          throw new ChannelFailure('retry', `Nothing came in for ${silenceMs / 1000} s`);
      });
    }
    const healthy = () => {
      aliveAt = performance.now();
      hasWorked = true;
      if (!signal.aborted) this.markHealthy();
    };
    const listening = Promise.resolve(channel.listen?.({ signal, store: this.holder.store, healthy, every }));
    try {
      await Promise.race([listening, broken.promise]);
      // Taken for a rotation, this would start the watchdog anew each time, and `status` would go on saying "connected".
      if (!hasWorked) throw new ChannelFailure('retry', 'The connection ended before anything came in');
    } finally {
      ended.abort();
      await settlesWithin(LET_GO_MS, listening);
    }
  }

  private markHealthy(): void {
    this.healthySince ??= performance.now();
    if (this.state === 'connected') return;
    this.connection.log.info({}, 'Connected');
    this.report('connected');
    this.bus.listening.send(this.connection.name);
  }

  private async recover(error: unknown, credentials: string, stop: AbortSignal): Promise<void> {
    const { log, channel } = this.connection;
    const failure = error instanceof ChannelFailure ? error : undefined;
    const cause = messageOf(error);
    if (failure?.kind === 'credentials') {
      log.error({}, `This connection is stopped. ${cause}`);
      this.report('error', cause);
      // Asking again with what was refused would get the bot banned, so wait for something new.
      while (!stop.aborted && this.credentials() === credentials) await pause(CHECK_CREDENTIALS_MS, stop);
      return;
    }
    if (performance.now() - (this.healthySince ?? Infinity) > STEADY_AFTER_MS) this.failures = 0;
    this.healthySince = undefined;
    const { firstMs, maxMs } = channel.listenPolicy?.backoff ?? BACKOFF;
    const waitMs = Math.max(failure?.details.retryAfterMs ?? 0, backoffMs(++this.failures, firstMs, maxMs));
    log.warn({ error: cause, waitMs }, 'The connection broke; reconnecting');
    this.report('connecting', cause);
    await pause(waitMs, stop);
  }

  private credentials(): string {
    return JSON.stringify([...this.connection.config.credentials.values()].map((secret) => secret.read()));
  }

  private report(state: IntakeState, error?: string): void {
    this.state = state;
    this.holder.report(state, error);
  }
}
