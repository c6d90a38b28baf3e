import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from '@prometheus-io/client';
import type { ConnectionLabels, ModelLabels } from './labels.js';

const SECONDS = [0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300];
const CONNECTION = ['connection', 'type'] as const;
const MODEL = ['provider', 'model'] as const;

function named<Label extends string>(registry: Registry, name: string, help: string, labelNames: readonly Label[]) {
  return { name: `gatehouse_${name}`, help, labelNames, registers: [registry] };
}

/** Every metric. It is loaded only when metrics are on. */
export class Metrics {
  readonly registry = new Registry();

  // What this process did. Queries add these up.
  readonly requests = this.counter('http_requests', 'Requests answered', ['route', 'status']);
  readonly requestsInFlight = this.gauge('http_requests_in_flight', 'Requests and streams that are open', []);
  readonly events = this.counter('events', 'Events offered to NATS', [...CONNECTION, 'result']);
  readonly messages = this.counter('messages', 'Messages by what became of them', [...CONNECTION, 'outcome']);
  readonly turns = this.counter('turns', 'Turns that ended or paused', [...CONNECTION, 'state']);
  readonly answerSeconds = this.histogram('answer', 'From receiving a message to storing its answer', []);
  readonly modelCalls = this.counter('model_calls', 'Calls to a model, retries included', [...MODEL, 'result']);
  readonly modelSeconds = this.histogram('model_call', 'Length of a call to a model', MODEL);
  readonly firstOutputSeconds = this.histogram('model_first_output', "Time to a model's first output", MODEL);
  readonly tokens = this.counter('model_tokens', 'Tokens that a model reported', [...MODEL, 'direction']);
  readonly toolCalls = this.counter('tool_calls', 'Tool calls in turns', ['tool', 'result']);
  readonly toolSeconds = this.histogram('tool_call', 'Length of a tool call', ['tool']);
  readonly deliveries = this.counter('deliveries', 'Deliveries by what became of them', [...CONNECTION, 'result']);
  readonly deliverySeconds = this.histogram('delivery', 'From storing a delivery to sending its last part', ['type']);
  readonly sendFailures = this.counter('send_failures', 'Attempts to send that failed', [...CONNECTION, 'kind']);
  readonly repeats = this.counter('delivery_repeats', 'Sends that may have shown a part twice', CONNECTION);
  readonly failures = this.counter('failures', 'Work that was given up', ['work']);

  // What the servers hold. Every process reports the same, so queries take the maximum.
  readonly serverUp = this.gauge('server_up', 'Whether this process could read the server', ['server']);
  readonly backlog = this.gauge('backlog', 'Work that more replicas of a service could take', ['stage']);
  readonly oldestSeconds = this.gauge('oldest_unanswered_seconds', 'Age of the oldest work in a stage', ['stage']);
  readonly openTurns = this.gauge('open_turns', 'Unfinished turns', ['state']);
  readonly unsent = this.gauge('unsent_deliveries', 'Unfinished deliveries', CONNECTION);
  readonly connections = this.gauge('connections', 'Connections in each state', [...CONNECTION, 'state']);
  readonly lastEvent = this.gauge('last_event_timestamp_seconds', 'When an event last came in', CONNECTION);

  constructor() {
    collectDefaultMetrics({ register: this.registry });
    for (const work of ['event', 'turn', 'delivery']) this.failures.inc({ work }, 0);
  }

  /** `increase` misses the count that a series is born with, so those that are known beforehand start at zero. */
  expectConnection(labels: ConnectionLabels): void {
    for (const result of ['stored', 'refused']) this.events.inc({ ...labels, result }, 0);
    this.messages.inc({ ...labels, outcome: 'accepted' }, 0);
    for (const state of ['answered', 'failed']) this.turns.inc({ ...labels, state }, 0);
    for (const result of ['sent', 'failed']) this.deliveries.inc({ ...labels, result }, 0);
    for (const kind of ['retry', 'credentials']) this.sendFailures.inc({ ...labels, kind }, 0);
    this.repeats.inc(labels, 0);
  }

  expectModel(labels: ModelLabels): void {
    for (const result of ['ok', 'error']) this.modelCalls.inc({ ...labels, result }, 0);
    for (const direction of ['input', 'output']) this.tokens.inc({ ...labels, direction }, 0);
  }

  private counter<Label extends string>(name: string, help: string, labels: readonly Label[]) {
    return new Counter(named(this.registry, `${name}_total`, help, labels));
  }

  private gauge<Label extends string>(name: string, help: string, labels: readonly Label[]) {
    return new Gauge(named(this.registry, name, help, labels));
  }

  private histogram<Label extends string>(name: string, help: string, labels: readonly Label[]) {
    return new Histogram({ ...named(this.registry, `${name}_seconds`, help, labels), buckets: SECONDS });
  }
}
