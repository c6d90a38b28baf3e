import { pause } from '@gatehouse/core';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyInstance, FastifyRequest } from 'fastify';

export const MAX_BODY_BYTES = 5 * 1024 ** 2;

const NO_BODY = Buffer.alloc(0);
// Fastify allows a hook 10 s.
const DRAIN_MS = 9500;

/** Some platforms never post an event again, so a request that is under way gets its answer before the server closes. */
function drainBeforeClosing(fastify: FastifyInstance): void {
  let underWay = 0;
  const ended = () => underWay--;
  fastify.server.on('request', (_request, response) => {
    underWay++;
    response.on('close', ended);
  });
  fastify.addHook('preClose', async () => {
    const deadline = performance.now() + DRAIN_MS;
    while (underWay > 0 && performance.now() < deadline) await pause(20);
  });
}

/** Bodies stay bytes, whatever their type: a route checks a signature or a key before it parses anything. */
export function createHttpAdapter(): FastifyAdapter {
  const adapter = new FastifyAdapter({
    bodyLimit: MAX_BODY_BYTES,
    requestTimeout: 60_000,
    forceCloseConnections: true,
  });
  const server = adapter.getInstance();
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  drainBeforeClosing(server);
  return adapter;
}

export const bodyOf = (request: FastifyRequest): Buffer => (request.body as Buffer | undefined) ?? NO_BODY;
