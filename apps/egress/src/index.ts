export * from './egress.module.js';
