import type { Labeller } from './labels.js';
import type { Logger } from './logger.js';
import { Observer, setObserver } from './observer.js';

export interface ObservingOptions {
  /** Unless the OTEL_* variables name the service. */
  serviceName: string;
  wantsMetrics: boolean;
  labelsOf: Labeller;
  log: Logger;
}

/** The SDK's own default is to export to this machine, so here it takes a named endpoint or exporter. */
function wantsTracing({ env } = process): boolean {
  if (/^true$/i.test(env.OTEL_SDK_DISABLED ?? '') || env.OTEL_TRACES_EXPORTER === 'none') return false;
  return !!(env.OTEL_EXPORTER_OTLP_ENDPOINT || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_TRACES_EXPORTER);
}

/** Loads only what is switched on, and sets `observer` if anything is. */
export async function startObserving(options: ObservingOptions): Promise<Observer | undefined> {
  const { serviceName, wantsMetrics, labelsOf, log } = options;
  const tracing = wantsTracing() ? new (await import('./tracing.js')).Tracing(serviceName, log) : undefined;
  const metrics = wantsMetrics ? new (await import('./metrics.js')).Metrics() : undefined;
  const observer = (tracing ?? metrics) && new Observer(labelsOf, metrics, tracing);
  setObserver(observer);
  return observer;
}
