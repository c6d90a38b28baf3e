import { settlesWithin } from '@gatehouse/core';
import {
  type Attributes,
  context,
  diag,
  DiagLogLevel,
  propagation,
  ROOT_CONTEXT,
  type Span,
  type SpanContext,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { NodeSDK } from '@opentelemetry/sdk-node';
import type { Logger } from './logger.js';
import { redact } from './redaction.js';

const FLUSH_MS = 3000;
const TRACEPARENT = /^00-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})$/;

export interface SpanStart {
  name: string;
  kind: keyof typeof SpanKind;
  /** A `traceparent`. It is always named, since batches and sweeps leave no ambient context to trust. */
  parent: string | null | undefined;
  attributes: Attributes;
}

function spanContextOf(traceparent: string | null | undefined): SpanContext | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(traceparent ?? '') ?? [];
  return traceId && spanId && flags ? { traceId, spanId, traceFlags: parseInt(flags, 16), isRemote: true } : undefined;
}

/** All use of OpenTelemetry. It is loaded only when tracing is on. */
export class Tracing {
  private readonly sdk: NodeSDK;
  private readonly tracer = trace.getTracer('gatehouse');
  private readonly keepsContent = /^true$/i.test(process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? '');

  constructor(serviceName: string, log: Logger) {
    const { OTEL_SERVICE_NAME, OTEL_RESOURCE_ATTRIBUTES = '', OTEL_LOG_LEVEL } = process.env;
    // The SDK is otherwise silent about a collector that it cannot reach.
    const warn = (error: string) => log.warnSparingly({ error }, 'Traces are not being exported as configured');
    if (!OTEL_LOG_LEVEL)
      diag.setLogger({ error: warn, warn, info: warn, debug: warn, verbose: warn }, DiagLogLevel.WARN);
    const isNamed = OTEL_SERVICE_NAME || /(^|,)\s*service\.name\s*=/.test(OTEL_RESOURCE_ATTRIBUTES);
    this.sdk = new NodeSDK({
      serviceName: isNamed ? undefined : serviceName,
      metricReaders: [],
      logRecordProcessors: [],
    });
    this.sdk.start();
  }

  start({ name, kind, parent, attributes }: SpanStart): Span {
    const from = spanContextOf(parent);
    const within = from ? trace.setSpanContext(ROOT_CONTEXT, from) : ROOT_CONTEXT;
    return this.tracer.startSpan(name, { kind: SpanKind[kind], attributes }, within);
  }

  /** Runs `work` with a new span as the active one. */
  span<T>(start: SpanStart, work: () => Promise<T>): Promise<T> {
    const span = this.start(start);
    return this.ending([span], () => context.with(trace.setSpan(ROOT_CONTEXT, span), work));
  }

  /** Ends the spans when `work` does. An error's words may quote a message, so only its class is kept. */
  async ending<T>(spans: Span[], work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      for (const span of spans) this.fail(error instanceof Error ? error.constructor.name : '_OTHER', span);
      throw error;
    } finally {
      for (const span of spans) span.end();
    }
  }

  fail(type: string, span = trace.getActiveSpan()): void {
    span?.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR });
  }

  note(attributes: Attributes): void {
    trace.getActiveSpan()?.setAttributes(attributes);
  }

  /** What people, the model and tools said. It is left out unless it was asked for. */
  noteContent(key: string, content: unknown): void {
    if (this.keepsContent) this.note({ [key]: redact(JSON.stringify(content ?? null)) });
  }

  link(traceparent: string | null | undefined): void {
    const linked = spanContextOf(traceparent);
    if (linked) trace.getActiveSpan()?.addLink({ context: linked });
  }

  /** What an envelope or a row carries to the next service. */
  traceparent(span = trace.getActiveSpan()): string | undefined {
    if (!span) return undefined;
    const { traceId, spanId, traceFlags } = span.spanContext();
    return `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`;
  }

  /** Runs the rest of a request within the trace that its headers name. */
  continuing(headers: object, next: () => void): void {
    context.with(propagation.extract(ROOT_CONTEXT, headers), next);
  }

  /** A timer or a socket may outlive the span that it began in, and then belongs to no trace. */
  logFields(): { trace_id?: string; span_id?: string } {
    const span = trace.getActiveSpan();
    return span?.isRecording() ? { trace_id: span.spanContext().traceId, span_id: span.spanContext().spanId } : {};
  }

  async close(): Promise<void> {
    await settlesWithin(
      FLUSH_MS,
      this.sdk.shutdown().catch(() => undefined),
    );
  }
}
