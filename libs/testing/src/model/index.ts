export * from './fake-model.js';
export type { ModelScript } from './script.js';
export * from './wire.js';
