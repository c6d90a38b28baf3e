export * from './client.js';
export * from './network.js';
export { isPublicAddress } from './public-only.js';
