import { hash } from 'node:crypto';
import type { McpServerConfig } from '@gatehouse/config';

const LONGEST_NAME = 64;

/** What every model's provider takes as the name of a tool. */
export const isUsableName = (name: string): boolean => /^[A-Za-z_][\w-]*$/.test(name) && name.length <= LONGEST_NAME;

/** What the model, and `approvals` in agent.json, call a server's tool. */
export function nameForModels({ prefix }: McpServerConfig, name: string): string {
  const safe = (prefix + name).replace(/[^\w-]/g, '_').replace(/^(?![A-Za-z_])/, '_');
  // Long names often differ only at their ends.
  return isUsableName(safe) ? safe : `${safe.slice(0, LONGEST_NAME - 9)}_${hash('sha256', name).slice(0, 8)}`;
}
