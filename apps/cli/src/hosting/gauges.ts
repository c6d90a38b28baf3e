import { setTimeout } from 'node:timers/promises';
import { type Connection, type Connections, connectionStateOf, leaseGroupOf } from '@gatehouse/connections';
import type { Coordination } from '@gatehouse/coordination';
import { type IntakeState, readOpenWork } from '@gatehouse/store';
import type { Labeller, Metrics } from '@gatehouse/telemetry';
import type { Backends } from './backends.js';

const STATES: IntakeState[] = ['connected', 'connecting', 'disconnected', 'error'];
const PATIENCE_MS = 2000;

async function heldAmong(connections: Connection[], { leases }: Coordination): Promise<Set<string>> {
  const types = new Set(connections.map(({ config }) => config.type));
  const holders = await Promise.all([...types].map((type) => leases.holders(leaseGroupOf(type))));
  return new Set(holders.flatMap(Object.keys));
}

/** Reads what the servers hold, at each scrape. What a server does not tell in time is left out, and never stale. */
export class Gauges {
  private readonly reading = new Map<string, Promise<unknown>>();

  constructor(
    private readonly metrics: Metrics,
    private readonly labelsOf: Labeller,
    private readonly backends: Backends,
    private readonly connections: Connections,
  ) {}

  async refresh(): Promise<void> {
    const { metrics, labelsOf } = this;
    const { bus, store, coordination } = this.backends;
    const all = this.connections.all();
    const [inbound, stored, held] = await Promise.all([
      this.read('nats', () => bus.inbound()),
      this.read('postgres', () => Promise.all([readOpenWork(store.database), store.connectionStates.list()])),
      this.read('redis', () => heldAmong(all, coordination)),
    ]);
    const { backlog, oldestSeconds, openTurns, unsent, connections, lastEvent } = metrics;
    for (const gauge of [backlog, oldestSeconds, openTurns, unsent, connections, lastEvent]) gauge.reset();
    const setStage = (stage: string, waiting: number, seconds: number) => {
      backlog.set({ stage }, waiting);
      oldestSeconds.set({ stage }, seconds);
    };
    if (inbound) setStage('orchestrator', inbound.messages, inbound.oldestSeconds);
    if (!stored) return;

    const [{ turns, deliveries }, rows] = stored;
    setStage('runner', turns.threads, turns.oldestSeconds);
    for (const state of ['queued', 'running', 'waiting'] as const) openTurns.set({ state }, turns[state]);
    setStage(
      'egress',
      deliveries.reduce((sum, { threads }) => sum + threads, 0),
      Math.max(0, ...deliveries.map((each) => each.oldestSeconds)),
    );
    for (const each of deliveries) unsent.inc(labelsOf(each.connection), each.unsent);

    const reports = new Map(rows.map((row) => [row.connection, row]));
    for (const group of Map.groupBy(all, ({ name }) => JSON.stringify(labelsOf(name))).values()) {
      const labels = labelsOf((group[0] as Connection).name);
      unsent.inc(labels, 0);
      const latest = group.reduce((time, { name }) => Math.max(time, Number(reports.get(name)?.lastEventAt ?? 0)), 0);
      if (latest) lastEvent.set(labels, latest / 1000);
      if (!held) continue;
      const states = group.map((each) => connectionStateOf(each, reports.get(each.name), held.has(each.name)));
      for (const state of STATES) connections.set({ ...labels, state }, states.filter((is) => is === state).length);
    }
  }

  /** A slow server is asked once, however many scrapes come meanwhile. */
  private async read<T>(server: string, ask: () => Promise<T>): Promise<T | undefined> {
    const asked = (this.reading.get(server) as Promise<T>) ?? ask().finally(() => this.reading.delete(server));
    this.reading.set(server, asked);
    const answer = await Promise.race([
      asked.catch(() => undefined),
      setTimeout(PATIENCE_MS, undefined, { ref: false }),
    ]);
    this.metrics.serverUp.set({ server }, answer ? 1 : 0);
    return answer;
  }
}
