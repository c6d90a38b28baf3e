import { Readable } from 'node:stream';
import { messageOf, settlesWithin } from '@gatehouse/core';
import { bodyOf, MAX_BODY_BYTES } from '@gatehouse/routes';
import { type NodeMcpRequestHandler, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, type McpHttpHandler } from '@modelcontextprotocol/server';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { type Served, serverFor } from './server.js';

const DRAIN_MS = 10_000;

/** Streamable HTTP with no sessions, so that any replica can answer any request. */
export class McpEndpoint {
  private readonly handler: McpHttpHandler;
  private readonly handle: NodeMcpRequestHandler;
  private readonly inFlight = new Set<Promise<void>>();

  constructor(served: Served) {
    const onerror = (error: Error) =>
      served.log.debug({ exposure: served.exposure.name, error: messageOf(error) }, 'An MCP request failed');
    const options = { onerror, maxRequestBodySize: MAX_BODY_BYTES };
    this.handler = createMcpHandler(() => serverFor(served), options);
    this.handle = toNodeHandler(this.handler, options);
  }

  async serve(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    // The body has been read already. The SDK gets it as a stream again, and so words its own parse errors.
    const { method, url, headers } = request;
    const incoming = Object.assign(Readable.from([bodyOf(request)]), { method, url, headers });
    const answering = this.handle(incoming, reply.hijack().raw);
    this.inFlight.add(answering);
    await answering.finally(() => this.inFlight.delete(answering));
  }

  async drain(): Promise<void> {
    await settlesWithin(DRAIN_MS, Promise.allSettled(this.inFlight));
    await this.handler.close();
  }
}
