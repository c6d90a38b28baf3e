import { Readable } from 'node:stream';
import {
  Admin,
  API_PATH,
  type Failure,
  Invalid,
  lines,
  LINES_TYPE,
  type ListedRoute,
  openApiDocument,
  ROUTE_LIST,
  TooManyCalls,
} from '@gatehouse/admin';
import { parseBody } from '@gatehouse/core';
import { bodyOf, refusalOf } from '@gatehouse/routes';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { principalOf } from './principal-of.js';

function bodyFor(route: ListedRoute, request: FastifyRequest): unknown {
  const bytes = bodyOf(request);
  if (route.body === lines) return Readable.from([bytes]);
  return bytes.length === 0 ? {} : parseBody(bytes, z.unknown());
}

/** Serves the table of admin routes. */
@Injectable()
export class AdminRouter implements OnModuleInit {
  private document?: object;

  constructor(
    private readonly host: HttpAdapterHost,
    private readonly admin: Admin,
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  onModuleInit(): void {
    const server = this.host.httpAdapter.getInstance<FastifyInstance>();
    server.get(`${API_PATH}/openapi.json`, () => (this.document ??= openApiDocument()));
    for (const route of ROUTE_LIST) {
      server.route({
        method: route.method,
        url: API_PATH + route.path,
        exposeHeadRoute: false,
        handler: (request, reply) => this.serve(route, request, reply).catch((error) => this.refuse(error, reply)),
      });
    }
  }

  private async serve(route: ListedRoute, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    void reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const { workspace, ...params } = request.params as Record<string, string>;
    const principal = route.access === 'public' ? undefined : await principalOf(request, this.store);
    const readBody = () => bodyFor(route, request);
    const answer = await this.admin.serve(principal, route.key, { workspace, params, query: request.query, readBody });
    if (route.answer !== lines) return answer;
    void reply.type(LINES_TYPE);
    return Readable.from(answer as AsyncIterable<string>);
  }

  private refuse(error: unknown, reply: FastifyReply): Failure {
    const { status, message } = refusalOf(error, this.log);
    void reply.code(status);
    if (status === 401) void reply.header('www-authenticate', 'Bearer');
    if (error instanceof TooManyCalls) void reply.header('retry-after', error.retryAfterSeconds);
    return { success: false, error: message, faults: error instanceof Invalid ? error.faults : undefined };
  }
}
