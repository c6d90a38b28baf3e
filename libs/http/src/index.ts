export * from './client.js';
export * from './network.js';
