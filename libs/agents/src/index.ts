export { loadCodeModel } from './code-model.js';
export * from './create-agent.js';
export * from './user-code.js';
export * from './window.js';
export { createModel } from './models/index.js';
