import { createAgent } from '@gatehouse/agents';
import { Bot } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { openToolbox } from '@gatehouse/tools';
import { Module } from '@nestjs/common';
import { AGENT, TOOLBOX } from './runner-tools.js';
import { Runner } from './runner.js';

@Module({
  providers: [
    Runner,
    { provide: AGENT, useFactory: createAgent, inject: [Bot, Logger] },
    { provide: TOOLBOX, useFactory: openToolbox, inject: [Bot, Logger] },
  ],
})
export class RunnerModule {}
