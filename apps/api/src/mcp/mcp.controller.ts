import { Bot, type ExposureConfig } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { All, Controller, type OnModuleDestroy, type OnModuleInit, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { ExposureKeys } from '../exposure-key.js';
import type { McpEndpoint } from './endpoint.js';
import { McpTargets } from './targets.js';

/** The route of one `exposes: "mcp"` entry. */
export function mcpController(exposure: ExposureConfig): Type {
  @Controller(exposure.path)
  class McpController implements OnModuleInit, OnModuleDestroy {
    private endpoints?: Record<'key' | 'member', McpEndpoint>;

    constructor(
      private readonly bot: Bot,
      private readonly targets: McpTargets,
      private readonly keys: ExposureKeys,
      private readonly log: Logger,
    ) {}

    async onModuleInit(): Promise<void> {
      // Loaded here, so that a bot with no such exposure never pays for the MCP packages.
      const { McpEndpoint } = await import('./endpoint.js');
      const source = await this.targets.named(exposure.target as string);
      const served = { bot: this.bot, exposure, source, log: this.log };
      this.endpoints = { key: new McpEndpoint(served), member: new McpEndpoint({ ...served, toMember: true }) };
    }

    async onModuleDestroy(): Promise<void> {
      await Promise.all(Object.values(this.endpoints ?? {}).map((endpoint) => endpoint.drain()));
    }

    @All()
    async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      const user = await this.keys.check(exposure, request);
      await this.endpoints?.[user ? 'member' : 'key'].serve(request, reply);
    }
  }
  return McpController;
}
