import { settlesWithin } from '@gatehouse/core';
import { Controller, Get, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Backends } from './backends.js';
import type { ServiceName } from './service-names.js';

const PING_MS = 2000;

export class Readiness {
  isDraining = false;

  constructor(
    private readonly backends: Backends,
    private readonly services: readonly ServiceName[],
  ) {}

  /** Webhooks need only the broker, so they stay in the load balancer while Postgres or Redis is away. */
  async missingServers(): Promise<string[]> {
    const { bus, coordination, store } = this.backends;
    const missing = bus.isConnected ? [] : ['NATS'];
    if (this.services.every((service) => service === 'webhooks')) return missing;
    if (!coordination.isConnected) missing.push('Redis');
    let answered = false;
    await settlesWithin(
      PING_MS,
      store.database.ping().then(() => (answered = true)),
    );
    return answered ? missing : [...missing, 'Postgres'];
  }
}

@Controller()
export class HealthController {
  constructor(private readonly readiness: Readiness) {}

  @Get('healthz')
  health() {
    return { status: 'ok' };
  }

  @Get('readyz')
  async ready(@Res() reply: FastifyReply): Promise<void> {
    if (this.readiness.isDraining) return void reply.code(503).send({ status: 'draining' });
    const missing = await this.readiness.missingServers();
    if (missing.length > 0) void reply.code(503).send({ status: 'waiting', missing });
    else void reply.send({ status: 'ok' });
  }
}
