import { isObject } from '@gatehouse/core';

const NAMES = ['tool', 'tool_name', 'toolName', 'action', 'name'];
const CALLS = ['tool_call', 'toolCall', 'action_request', 'actionRequest'];

/** Where the agent defines a request's shape, these are the usual places of its tool's name. */
export function toolNamedIn(request: unknown): string | undefined {
  if (!isObject(request)) return undefined;
  const call = CALLS.map((key) => request[key]).find(isObject) ?? request;
  return NAMES.map((key) => call[key]).find(
    (name): name is string => typeof name === 'string' && /^\S{1,128}$/.test(name),
  );
}
