import { type AgentConfig, type RemoteConfig, secretOf } from '@gatehouse/config';
import type { Agent, Log } from '@gatehouse/core';
import type { Protocol } from './protocol.js';

// Each client is large, and is loaded only for its own protocol.
const PROTOCOLS = {
  'ag-ui': async () => (await import('./ag-ui.js')).AgUi,
  a2a: async () => (await import('./a2a.js')).A2a,
  langgraph: async () => (await import('./langgraph.js')).LangGraph,
};

export async function openRemote(folder: string, config: RemoteConfig): Promise<Protocol> {
  const [Client, { Wire }] = await Promise.all([PROTOCOLS[config.protocol](), import('./wire.js')]);
  return new Client(config, new Wire(config.url, secretOf(folder, config, 'headers')));
}

export async function createRemoteAgent(
  folder: string,
  config: RemoteConfig,
  limits: AgentConfig['limits'],
  log: Log,
): Promise<Agent> {
  const [protocol, { RemoteAttempt }] = await Promise.all([openRemote(folder, config), import('./attempt.js')]);
  return { run: (turn) => new RemoteAttempt({ protocol, name: config.protocol, limits, log }, turn).run() };
}
