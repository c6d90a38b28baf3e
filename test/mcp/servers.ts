import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { atEnd, ROOT } from '../support/index.js';
import { shopServer } from './shop-server.js';

/** An mcp/*.json for the shop as a program. */
export const stdioShop = (more: object = {}, ...args: unknown[]) => ({
  command: process.execPath,
  args: [`${ROOT}test/mcp/shop-server.js`, ...args],
  ...more,
});

/** The calls with an effect that the shop took as a program in this folder. */
export function callsIn(folder: string): string[] {
  const path = join(folder, 'calls.log');
  return existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n') : [];
}

/** The shop, or another server, over HTTP. With `sessions` it is a 2025 server, which forgets them when it stops. */
export async function httpShop({ sessions = false, token = '', factory = shopServer as any } = {}) {
  const calls: string[] = [];
  const create = () => factory((line: string) => calls.push(line));
  const stateless = createMcpHandler(create);
  const open = new Map<unknown, NodeStreamableHTTPServerTransport>();
  let isUp = true;

  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { authorization = '', 'mcp-session-id': id } = request.headers;
    if (!isUp) return void response.writeHead(503).end();
    if (token && authorization !== `Bearer ${token}`) return void response.writeHead(401).end(`Bad ${authorization}`);
    if (!sessions) return toNodeHandler(stateless)(request, response);
    if (id) return open.get(id)?.handleRequest(request, response) ?? void response.writeHead(404).end();
    const transport = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (newId) => void open.set(newId, transport),
    });
    await create().connect(transport);
    await transport.handleRequest(request, response);
  }
  const server = createServer((request, response) => void handle(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(async () => {
    await stateless.close();
    server.close().closeAllConnections();
  });
  const { port } = server.address() as any;
  return {
    url: `http://127.0.0.1:${port}/mcp`,
    calls,
    toolsChanged: () => stateless.notify.toolsChanged(),
    forgetSessions: () => open.clear(),
    // It keeps its port, which another test could otherwise be given.
    stop: () => {
      isUp = false;
      open.clear();
      server.closeAllConnections();
    },
    closePort: () => server.close().closeAllConnections(),
    openPort: () => server.listen(port, '127.0.0.1'),
    start: () => void (isUp = true),
  };
}
