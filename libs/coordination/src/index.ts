export * from './coordination.js';
export type { Hold } from './leases.js';
export * from './sweeper.js';
export * from './thread-worker.js';
export { LINK_CODE_MS } from './link-codes.js';
