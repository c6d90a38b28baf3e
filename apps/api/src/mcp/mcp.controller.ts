import { Bot, type ExposureConfig } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { All, Controller, type OnModuleDestroy, type OnModuleInit, Req, Res, type Type } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { checkKey } from '../exposure-key.js';
import type { McpEndpoint } from './endpoint.js';
import { McpTargets } from './targets.js';

/** The route of one `exposes: "mcp"` entry. */
export function mcpController(exposure: ExposureConfig): Type {
  @Controller(exposure.path)
  class McpController implements OnModuleInit, OnModuleDestroy {
    private endpoint?: McpEndpoint;

    constructor(
      private readonly bot: Bot,
      private readonly targets: McpTargets,
      private readonly log: Logger,
    ) {}

    async onModuleInit(): Promise<void> {
      // Loaded here, so that a bot with no such exposure never pays for the MCP packages.
      const { McpEndpoint } = await import('./endpoint.js');
      const source = await this.targets.named(exposure.target as string);
      this.endpoint = new McpEndpoint({ bot: this.bot, exposure, source, log: this.log });
    }

    async onModuleDestroy(): Promise<void> {
      await this.endpoint?.drain();
    }

    @All()
    async serve(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
      checkKey(exposure, request);
      await this.endpoint?.serve(request, reply);
    }
  }
  return McpController;
}
