import { AgentFailure, type Model, type ModelReply, type ModelRequest } from '@gatehouse/core';
import { type ModelLabels, RUN_TIME } from './labels.js';
import type { Metrics } from './metrics.js';
import type { Tracing } from './tracing.js';

export interface ModelIdentity extends ModelLabels {
  /** A workspace chose it, and not the bot's folder. */
  isRunTime: boolean;
}

// Where the GenAI conventions have a name of their own.
const PROVIDER_NAMES: Record<string, string> = { google: 'gcp.gemini' };

export const secondsSince = (startedAt: number): number => (performance.now() - startedAt) / 1000;

/** Counts and traces each call, so a retry is a span of its own. */
export class ObservedModel implements Model {
  private readonly labels: ModelLabels;

  constructor(
    private readonly inner: Model,
    private readonly identity: ModelIdentity,
    private readonly metrics?: Metrics,
    private readonly tracing?: Tracing,
  ) {
    this.labels = { provider: identity.provider, model: identity.isRunTime ? RUN_TIME : identity.model };
    metrics?.expectModel(this.labels);
  }

  complete(request: ModelRequest): Promise<ModelReply> {
    const { provider, model } = this.identity;
    const call = () => this.call(request);
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': PROVIDER_NAMES[provider] ?? provider,
      'gen_ai.request.model': model,
      'gen_ai.conversation.id': request.identity.thread,
    };
    const parent = this.tracing?.traceparent();
    return this.tracing?.span({ name: `chat ${model}`, kind: 'CLIENT', parent, attributes }, call) ?? call();
  }

  private async call(request: ModelRequest): Promise<ModelReply> {
    const { metrics, labels } = this;
    const startedAt = performance.now();
    let hasOutput = false;
    const onDelta: ModelRequest['onDelta'] = (delta) => {
      if (!hasOutput) metrics?.firstOutputSeconds.observe(labels, secondsSince(startedAt));
      hasOutput = true;
      request.onDelta(delta);
    };
    try {
      const reply = await this.inner.complete({ ...request, onDelta });
      this.record(reply);
      return reply;
    } catch (error) {
      metrics?.modelCalls.inc({ ...labels, result: error instanceof AgentFailure ? 'error' : 'stopped' });
      throw error;
    } finally {
      metrics?.modelSeconds.observe(labels, secondsSince(startedAt));
    }
  }

  private record({ entry, usage, truncated }: ModelReply): void {
    const { metrics, labels } = this;
    metrics?.modelCalls.inc({ ...labels, result: 'ok' });
    for (const direction of ['input', 'output'] as const) {
      // A server may report anything, and a counter throws on what is no count.
      const count = usage?.[`${direction}Tokens`] ?? 0;
      if (Number.isFinite(count) && count > 0) metrics?.tokens.inc({ ...labels, direction }, count);
    }
    this.tracing?.note({
      'gen_ai.usage.input_tokens': usage?.inputTokens,
      'gen_ai.usage.output_tokens': usage?.outputTokens,
      'gen_ai.response.finish_reasons': [truncated ? 'length' : entry.toolCalls?.length ? 'tool_call' : 'stop'],
    });
  }
}
