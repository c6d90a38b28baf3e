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
} from '@gatehouse/admin';
import { parseBody, SetupError } from '@gatehouse/core';
import { bodyOf, refusalOf, Refused } from '@gatehouse/routes';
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
    // Such as a sealing key that is not set: the message says what to do.
    const { status, message, headers } =
      error instanceof SetupError ? new Refused(503, error.message) : refusalOf(error, this.log);
    void reply.code(status).headers(headers);
    return { success: false, error: message, faults: error instanceof Invalid ? error.faults : undefined };
  }
}
