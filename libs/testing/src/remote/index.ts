import type { FakeServer } from '../fake-server.js';
import type { A2aOptions } from './a2a.js';
import { REMOTE_TOKEN, Script } from './script.js';

export const REMOTE_PROTOCOLS = ['ag-ui', 'a2a', 'langgraph'] as const;
export type RemoteProtocol = (typeof REMOTE_PROTOCOLS)[number];

async function serve(protocol: RemoteProtocol, script: Script, options: A2aOptions): Promise<FakeServer> {
  if (protocol === 'ag-ui') return (await import('./ag-ui.js')).serveAgUi(script);
  if (protocol === 'a2a') return (await import('./a2a.js')).serveA2a(script, options);
  return (await import('./langgraph.js')).serveLangGraph(script);
}

/** One scripted agent, served by the protocol's own package. */
export async function startFakeRemote(protocol: RemoteProtocol, options: A2aOptions = {}) {
  const script = new Script();
  const server = await serve(protocol, script, options);
  return {
    ...server,
    script,
    remote: { protocol, url: server.url, headersEnvVar: 'AGENT_HEADERS' },
    env: { AGENT_HEADERS: JSON.stringify({ Authorization: `Bearer ${REMOTE_TOKEN}` }) },
  };
}
