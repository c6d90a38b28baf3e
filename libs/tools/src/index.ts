export type { ToolContext } from '@gatehouse/core';
export type { ToolDefinition } from './definition.js';
export { jsonSchemaProblem } from './json-schema.js';
export * from './toolbox.js';
