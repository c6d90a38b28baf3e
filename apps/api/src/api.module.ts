import type { Bot } from '@gatehouse/config';
import { type DynamicModule, Module } from '@nestjs/common';
import { agentController } from './agent/agent.controller.js';
import { Asker } from './asker.js';

@Module({})
export class ApiModule {
  static serving({ exposures }: Bot): DynamicModule {
    return { module: ApiModule, controllers: [...exposures.values()].map(agentController), providers: [Asker] };
  }
}
