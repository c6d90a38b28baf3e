import type { Bot } from '@gatehouse/config';
import { type DynamicModule, Module } from '@nestjs/common';
import { AdminRouter } from './admin/admin-router.js';
import { adminProvider } from './admin/admin.provider.js';
import { OpenController } from './admin/open.controller.js';
import { agentController } from './agent/agent.controller.js';
import { Asker } from './asker.js';
import { EventsController } from './console/events.controller.js';
import { SignInController } from './console/sign-in.controller.js';
import { mcpController } from './mcp/mcp.controller.js';
import { McpTargets } from './mcp/targets.js';

const CONTROLLERS = { agent: agentController, mcp: mcpController };

@Module({})
export class ApiModule {
  static serving({ exposures }: Bot): DynamicModule {
    const controllers = [...exposures.values()].map((exposure) => CONTROLLERS[exposure.exposes](exposure));
    return {
      module: ApiModule,
      controllers: [...controllers, SignInController, EventsController, OpenController],
      providers: [adminProvider, AdminRouter, Asker, McpTargets],
    };
  }
}
