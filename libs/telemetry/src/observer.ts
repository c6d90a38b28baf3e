import { type Envelope, type Model, type ToolCall, workspaceOf } from '@gatehouse/core';
import { firstFew, type Labeller } from './labels.js';
import type { Metrics } from './metrics.js';
import { type ModelIdentity, ObservedModel, secondsSince } from './observed-model.js';
import type { SpanStart, Tracing } from './tracing.js';

const MOST_TOOL_NAMES = 200;

type Traced = { trace?: string | null };
type Place = { connection: string; threadId: string };
type Turn = Place & { id: string; attempt: number; transcript: unknown; question: Question };
type Question = Traced & { text: string; receivedAt: number };
type Delivery = Traced & { id: string; threadId: string; kind: string; createdAt: string; repeats: number };

/** Absent while tracing and metrics are both off, so each place that reports costs one check. */
export let observer: Observer | undefined;

export function setObserver(next: Observer | undefined): void {
  observer = next;
}

const said = (role: string, content: string) => ({ role, parts: [{ type: 'text', content }] });
const ageOf = (time: number) => Math.max(0, Date.now() - time) / 1000;

/** What the services report, as spans and as metrics. */
export class Observer {
  private readonly toolLabel = firstFew(MOST_TOOL_NAMES);

  constructor(
    readonly labelsOf: Labeller,
    readonly metrics?: Metrics,
    readonly tracing?: Tracing,
  ) {}

  /** A trace starts here. Only a caller of an exposure may continue one of their own. */
  async publish(envelopes: Envelope[], work: () => Promise<void>): Promise<void> {
    const count = (result: string) => {
      for (const { connection } of envelopes) this.metrics?.events.inc({ ...this.labelsOf(connection), result });
    };
    for (const envelope of envelopes) if (envelope.caller) envelope.trace = this.tracing?.traceparent();
    try {
      await this.handOn('receive', 'PRODUCER', envelopes, work);
    } catch (error) {
      count('refused');
      throw error;
    }
    count('stored');
  }

  /** A message with no verdict was stored before. */
  admit<Verdicts extends ({ outcome: string } | undefined)[]>(
    arrivals: { envelope: Envelope }[],
    work: () => Promise<Verdicts>,
  ): Promise<Verdicts> {
    const envelopes = arrivals.map(({ envelope }) => envelope);
    return this.handOn('admit', 'CONSUMER', envelopes, async (spans) => {
      const verdicts = await work();
      envelopes.forEach(({ connection }, index) => {
        const outcome = verdicts[index]?.outcome ?? 'duplicate';
        spans[index]?.setAttribute('gatehouse.outcome', outcome);
        this.metrics?.messages.inc({ ...this.labelsOf(connection), outcome });
      });
      return verdicts;
    });
  }

  /** A command, a decision or a bounce, which the orchestrator acts on alone. */
  act(envelope: Envelope, work: () => Promise<void>): Promise<void> {
    return this.tracing?.span(this.spanOf('act', 'CONSUMER', envelope), work) ?? work();
  }

  eventSetAside(): void {
    this.metrics?.failures.inc({ work: 'event' });
  }

  /** One attempt. A turn that is taken over, or goes on after a decision, adds a span to the same trace. */
  turn(turn: Turn, agent: string, work: () => Promise<void>): Promise<void> {
    const attributes = {
      ...this.attributesOf(turn),
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.agent.name': agent,
      'gatehouse.message.id': turn.id,
      'gatehouse.attempt': turn.attempt,
    };
    const parent = turn.question.trace;
    return this.tracing?.span({ name: `invoke_agent ${agent}`, kind: 'INTERNAL', parent, attributes }, work) ?? work();
  }

  /** Called before the end is stored, so that its deliveries carry the trace on. */
  turnStops(turn: Turn, { state, text }: { state: string; text: string }, deliveries: Traced[]): void {
    const { metrics, tracing } = this;
    metrics?.turns.inc({ ...this.labelsOf(turn.connection), state });
    if (state === 'failed') {
      metrics?.failures.inc({ work: 'turn' });
      tracing?.fail('turn_failed');
    }
    // One that was resumed may have waited for a person.
    if (state === 'answered' && !turn.transcript) metrics?.answerSeconds.observe(ageOf(turn.question.receivedAt));
    if (!tracing) return;
    tracing.note({ 'gatehouse.outcome': state });
    tracing.noteContent('gen_ai.input.messages', [said('user', turn.question.text)]);
    const finish = state === 'answered' ? 'stop' : state;
    tracing.noteContent('gen_ai.output.messages', [{ ...said('assistant', text), finish_reason: finish }]);
    for (const delivery of deliveries) delivery.trace = tracing.traceparent();
  }

  model(model: Model, identity: ModelIdentity): Model {
    return new ObservedModel(model, identity, this.metrics, this.tracing);
  }

  tool<Result extends { text: string; isError?: true }>(
    { id, name }: ToolCall,
    input: unknown,
    work: () => Promise<Result>,
  ): Promise<Result> {
    const { metrics, tracing } = this;
    const call = async () => {
      const startedAt = performance.now();
      const result = await work();
      const tool = this.toolLabel(name);
      metrics?.toolCalls.inc({ tool, result: result.isError ? 'error' : 'ok' });
      metrics?.toolSeconds.observe({ tool }, secondsSince(startedAt));
      if (result.isError) tracing?.fail('tool_error');
      tracing?.noteContent('gen_ai.tool.call.arguments', input);
      tracing?.noteContent('gen_ai.tool.call.result', result.text);
      return result;
    };
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': name,
      'gen_ai.tool.type': 'function',
      'gen_ai.tool.call.id': id,
    };
    const parent = tracing?.traceparent();
    return tracing?.span({ name: `execute_tool ${name}`, kind: 'INTERNAL', parent, attributes }, call) ?? call();
  }

  /** One attempt. */
  deliver(connection: string, delivery: Delivery, work: () => Promise<void>): Promise<void> {
    const start = this.spanOf('deliver', 'CONSUMER', { ...delivery, connection });
    start.attributes['gatehouse.delivery.kind'] = delivery.kind;
    return this.tracing?.span(start, work) ?? work();
  }

  sent(connection: string, { createdAt, repeats }: Delivery): void {
    const labels = this.labelsOf(connection);
    this.metrics?.deliveries.inc({ ...labels, result: 'sent' });
    this.metrics?.repeats.inc(labels, repeats);
    this.metrics?.deliverySeconds.observe({ type: labels.type }, ageOf(Date.parse(createdAt)));
  }

  sendFailed(connection: string, kind: string, isGivenUp: boolean): void {
    this.metrics?.sendFailures.inc({ ...this.labelsOf(connection), kind });
    this.tracing?.fail(kind);
    if (isGivenUp) this.undelivered(connection, 'failed');
  }

  undelivered(connection: string, result: 'failed' | 'bounced'): void {
    this.metrics?.deliveries.inc({ ...this.labelsOf(connection), result });
    this.metrics?.failures.inc({ work: 'delivery' });
  }

  /** A span for each envelope of a batch, which the envelope then names as the parent of what follows. */
  private handOn<T>(
    step: string,
    kind: SpanStart['kind'],
    envelopes: Envelope[],
    work: (spans: ReturnType<Tracing['start']>[]) => Promise<T>,
  ): Promise<T> {
    const { tracing } = this;
    if (!tracing) return work([]);
    const spans = envelopes.map((envelope) => {
      const span = tracing.start(this.spanOf(step, kind, envelope));
      envelope.trace = tracing.traceparent(span);
      return span;
    });
    return tracing.ending(spans, () => work(spans));
  }

  private spanOf(step: string, kind: SpanStart['kind'], subject: Place & Traced & { id: string }): SpanStart {
    const idKey = step === 'deliver' ? 'gatehouse.delivery.id' : 'gatehouse.message.id';
    return {
      name: `${step} ${this.labelsOf(subject.connection).type}`,
      kind,
      parent: subject.trace,
      attributes: { ...this.attributesOf(subject), [idKey]: subject.id },
    };
  }

  private attributesOf({ connection, threadId }: Place) {
    return {
      'gatehouse.workspace': workspaceOf(connection),
      'gatehouse.connection': connection,
      'gen_ai.conversation.id': threadId,
    };
  }
}
