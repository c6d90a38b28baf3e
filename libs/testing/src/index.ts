export * from './fake-server.js';
export * from './until.js';
export * from './fake-platform.js';
export * from './model/index.js';
export * from './telegram/index.js';
export * from './conformance/index.js';
export * from './github/index.js';
export * from './sample-files.js';
