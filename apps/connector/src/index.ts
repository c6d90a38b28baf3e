export * from './connector.module.js';
