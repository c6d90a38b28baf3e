import type { McpServerConfig } from '@gatehouse/config';
import type { Log } from '@gatehouse/core';
import type { McpSource } from './source.js';

/** Does not wait for the server. The MCP client is loaded here, so that a bot with no server never pays for it. */
export async function startMcpSource(config: McpServerConfig, log: Log): Promise<McpSource> {
  const { McpSource } = await import('./source.js');
  return new McpSource(config, log);
}
