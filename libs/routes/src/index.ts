export * from './errors.js';
export * from './host-check.js';
export * from './server.js';
