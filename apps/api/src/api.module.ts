import type { Bot } from '@gatehouse/config';
import { type DynamicModule, Module } from '@nestjs/common';
import { AdminRouter } from './admin/admin-router.js';
import { adminProvider } from './admin/admin.provider.js';
import { OpenController } from './admin/open.controller.js';
import { agentController } from './agent/agent.controller.js';
import { Asker } from './asker.js';
import { EventsController } from './console/events.controller.js';
import { SignInController } from './console/sign-in.controller.js';
import { ExposureKeys } from './exposure-key.js';
import { mcpController } from './mcp/mcp.controller.js';
import { McpTargets } from './mcp/targets.js';
import { ConsolePageController } from './pages/console.controller.js';
import { webUiModule } from './webui/webui.module.js';

const CONTROLLERS = { agent: agentController, mcp: mcpController };

@Module({})
export class ApiModule {
  static serving({ exposures }: Bot): DynamicModule {
    const all = [...exposures.values()];
    const controllers = all.flatMap((each) => (each.exposes === 'webui' ? [] : CONTROLLERS[each.exposes](each)));
    const imports = all.flatMap(({ webui, ...each }) => (webui ? webUiModule({ ...each, webui }) : []));
    return {
      module: ApiModule,
      imports,
      controllers: [...controllers, SignInController, EventsController, OpenController, ConsolePageController],
      providers: [adminProvider, AdminRouter, Asker, ExposureKeys, McpTargets],
    };
  }
}
