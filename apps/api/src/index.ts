export * from './api.module.js';
export * from './asker.js';
