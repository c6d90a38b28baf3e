import { setImmediate } from 'node:timers/promises';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { Batcher, type Envelope, pause, settlesWithin } from '@gatehouse/core';
import { type Logger, observer } from '@gatehouse/telemetry';
import { type JetStreamManager, jetstreamManager } from '@nats-io/jetstream';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { Ingress } from './ingress.js';
import { Overflow } from './overflow.js';
import { raiseReplicas } from './replicas.js';
import { Inquiry, Signal, type Snapshot, type TurnSignal } from './signals.js';
import { ensureInboundStream, INBOUND_STREAM } from './stream.js';

const STORE_PATIENCE_MS = 10_000;

interface DueThread {
  connection: string;
  threadId: string;
}

/** The client checks the certificate of a server that it reaches by IP address against "localhost", so we name ours. */
function tlsFor(servers: URL[]): object {
  const hosts = servers.map(({ hostname }) => hostname.replace(/^\[|\]$/g, ''));
  return {
    checkServerIdentity(name: string, certificate: PeerCertificate) {
      const faults = (name === 'localhost' ? hosts : [name]).map((host) => checkServerIdentity(host, certificate));
      return faults.every(Boolean) ? faults[0] : undefined;
    },
  };
}

function optionsOf(url: string) {
  const servers = url.split(',').map((each) => new URL(each.trim()));
  const [user, pass] = [servers[0]?.username, servers[0]?.password].map((part) => decodeURIComponent(part ?? ''));
  return {
    servers: servers.map(({ host }) => host),
    ...(pass ? { user, pass } : user ? { token: user } : {}),
    ...(servers[0]?.protocol === 'tls:' && { tls: tlsFor(servers) }),
  };
}

export class Bus {
  readonly overflow: Overflow;
  /** Threads with a delivery that is due. One egress replica hears each. */
  readonly deliveriesDue: Signal<DueThread[]>;
  /** One egress replica hears each. */
  readonly snapshots: Signal<Snapshot>;
  /** The name of a connection that a connector has begun to listen on. */
  readonly listening: Signal<string>;
  /** A platform has told a whole connection to wait. */
  readonly holds: Signal<{ connection: string; ms: number }>;
  /** The id of a turn that is marked as interrupted. */
  readonly interrupts: Signal<string>;
  /** The id of a turn whose runner is to say again what it has said. */
  readonly replays: Signal<string>;
  /** The tools of the folder's agent, which only runners load. */
  readonly tools: Inquiry<{ name: string; description: string }[]>;
  /** The id of a file that has been deleted. */
  readonly fileRemoved: Signal<string>;
  /** A request for approval has opened or closed. */
  readonly requestsChanged: Signal<true>;
  /** A workspace or a connection has been made, changed or removed. */
  readonly registryChanged: Signal<true>;
  private readonly ingress: Ingress;
  private readonly wakeUps: Batcher<DueThread>;
  private readonly disconnectListeners = new Set<() => void>();
  private connected = true;

  private constructor(
    readonly nats: NatsConnection,
    readonly manager: JetStreamManager,
    /** The inbound stream's subjects. */
    readonly partitions: string[],
    log: Logger,
  ) {
    const jetstream = manager.jetstream();
    this.overflow = new Overflow(jetstream);
    this.ingress = new Ingress(partitions, nats, jetstream, this.overflow, log);
    this.deliveriesDue = new Signal(nats, 'out.due', 'egress');
    this.snapshots = new Signal(nats, 'out.snapshot', 'egress');
    this.listening = new Signal(nats, 'connector.listening');
    this.holds = new Signal(nats, 'out.hold');
    this.interrupts = new Signal(nats, 'runner.interrupt');
    this.replays = new Signal(nats, 'runner.replay');
    this.tools = new Inquiry(nats, 'runner.tools');
    this.fileRemoved = new Signal(nats, 'files.removed');
    this.requestsChanged = new Signal(nats, 'approvals.changed');
    this.registryChanged = new Signal(nats, 'registry.changed');
    this.wakeUps = new Batcher(async (threads: DueThread[]) => this.deliveriesDue.send(threads), { limit: 250 });
    void this.watch(log);
  }

  /** @param url `nats://user:password@host:port`, or several with commas between */
  static async connect(url: string, log: Logger): Promise<Bus> {
    const nats = await connect({
      ...optionsOf(url),
      name: 'gatehouse',
      timeout: 5000,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      pingInterval: 5000,
      ignoreAuthErrorAbort: true,
      noAsyncTraces: true,
    });
    try {
      const manager = await jetstreamManager(nats);
      await raiseReplicas(manager);
      return new Bus(nats, manager, await ensureInboundStream(manager), log);
    } catch (error) {
      await nats.close();
      throw error;
    }
  }

  get isConnected(): boolean {
    return this.connected && !this.nats.isClosed();
  }

  /** Gives the function that stops listening. */
  onDisconnect(listener: () => void): () => void {
    this.disconnectListeners.add(listener);
    return () => this.disconnectListeners.delete(listener);
  }

  /** Resolves once the broker has stored them all, or throws `BrokerUnavailable` when patience runs out. */
  publish(envelopes: Envelope[], patienceMs = STORE_PATIENCE_MS): Promise<void> {
    const publish = () => this.ingress.publish(envelopes, patienceMs);
    return observer?.publish(envelopes, publish) ?? publish();
  }

  wakeEgress(connection: string, threadId: string): void {
    void this.wakeUps.add({ connection, threadId });
  }

  /** What a caller who waits for this message hears. */
  progressOf(messageId: string): Signal<TurnSignal> {
    return new Signal(this.nats, `turn.${messageId}`);
  }

  /** Messages of the inbound stream that Postgres does not have yet. Each holds one event or more. */
  async backlog(): Promise<number> {
    return (await this.inbound()).messages;
  }

  /** The backlog, and how long the oldest of it has waited. */
  async inbound(): Promise<{ messages: number; oldestSeconds: number }> {
    const { messages, first_ts } = (await this.manager.streams.info(INBOUND_STREAM)).state;
    return { messages, oldestSeconds: messages && Math.max(0, Date.now() - Date.parse(first_ts)) / 1000 };
  }

  /** Whether Postgres has, within this time, all that the inbound stream holds now. */
  async caughtUp(patienceMs: number): Promise<boolean> {
    const read = async () => (await this.manager.streams.info(INBOUND_STREAM)).state;
    const deadline = performance.now() + patienceMs;
    let state = await read();
    for (const last = state.last_seq; state.messages > 0 && state.first_seq <= last; state = await read()) {
      if (performance.now() > deadline) return false;
      await pause(100);
    }
    return true;
  }

  /** Resolves once the signals that this process has sent have come back to its own listeners. */
  async flush(): Promise<void> {
    await setImmediate();
    await this.nats.flush();
  }

  async close(): Promise<void> {
    if (this.isConnected) await settlesWithin(1000, this.flush());
    await this.nats.close();
  }

  private async watch(log: Logger): Promise<void> {
    for await (const { type } of this.nats.status()) {
      if (type === 'reconnect') {
        this.connected = true;
        log.info({}, 'NATS is back');
      } else if (type === 'disconnect') {
        this.connected = false;
        log.warn({}, 'Lost the connection to NATS; reconnecting');
        for (const listener of this.disconnectListeners) listener();
      }
    }
  }
}
