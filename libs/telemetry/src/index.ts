export * from './logger.js';
export * from './redaction.js';
export * from './lines.js';
export * from './log-file.js';
export * from './labels.js';
export type { Metrics } from './metrics.js';
export { type Observer, observer } from './observer.js';
export * from './observing.js';
