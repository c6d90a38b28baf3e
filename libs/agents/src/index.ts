export { loadCodeModel } from './code-model.js';
export * from './create-agent.js';
export { readableFile } from './files/readable.js';
export * from './files/transcriber.js';
export * from './user-code.js';
export * from './window.js';
export { createModel } from './models/index.js';
export type { AgentFunction, AgentInput, AgentOutput } from './code-model.js';
export { openRemote } from './remote/index.js';
