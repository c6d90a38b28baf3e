export * from './create-agent.js';
export * from './user-code.js';
export * from './window.js';
