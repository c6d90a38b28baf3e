export * from './blocks.js';
export * from './breaks.js';
export * from './escape.js';
export * from './parse.js';
export * from './plain-text.js';
export * from './serialize.js';
export * from './split.js';
export * from './tree.js';
