export * from './runner.module.js';
