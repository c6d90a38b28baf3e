import { FastifyAdapter } from '@nestjs/platform-fastify';
import type { FastifyRequest } from 'fastify';

export const MAX_BODY_BYTES = 5 * 1024 ** 2;

const NO_BODY = Buffer.alloc(0);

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
  return adapter;
}

export const bodyOf = (request: FastifyRequest): Buffer => (request.body as Buffer | undefined) ?? NO_BODY;
