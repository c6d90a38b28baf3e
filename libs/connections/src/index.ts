export * from './connections.js';
export * from './connection.js';
export * from './offline.js';
export * from './addresses.js';
export * from './status.js';
