// Types only, so that a bot which imports them also runs where the package is not installed beside it.
export type { AgentFunction, AgentInput, AgentOutput } from '@gatehouse/agents';
export type { ToolContext } from '@gatehouse/core';
export type { ToolDefinition } from '@gatehouse/tools';
