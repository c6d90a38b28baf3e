import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { FakeFile } from './fake-platform.js';

export interface FakeCall {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  bytes: Buffer;
}

export interface FakeServer {
  url: string;
  close(): Promise<void>;
}

/** Serves on a free loopback port. */
export async function startFakeServer(
  handle: (call: FakeCall, response: ServerResponse) => void | Promise<void>,
): Promise<FakeServer> {
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const { method = 'GET', headers } = request;
    void buffer(request).then(
      (bytes) => handle({ method, url: new URL(url + request.url), headers, body: bytes.toString(), bytes }, response),
      () => response.destroy(),
    );
  });
  const listening = await listenOnLoopback(server);
  const { url } = listening;
  return listening;
}

export async function listenOnLoopback(server: Server): Promise<FakeServer> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: Record<string, string>) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** The fields of a multipart body, read by Node's own parser. */
export async function formOf({ headers, bytes }: FakeCall): Promise<Record<string, string | FakeFile>> {
  const form = await new Response(new Uint8Array(bytes), {
    headers: { 'content-type': headers['content-type'] ?? '' },
  }).formData();
  const fields: Record<string, string | FakeFile> = {};
  for (const [key, value] of form) {
    fields[key] =
      typeof value === 'string'
        ? value
        : { name: value.name, type: value.type, bytes: Buffer.from(await value.arrayBuffer()) };
  }
  return fields;
}
