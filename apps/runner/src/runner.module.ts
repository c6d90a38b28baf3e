import { createAgent } from '@gatehouse/agents';
import { Bot } from '@gatehouse/config';
import { Logger } from '@gatehouse/telemetry';
import { Module } from '@nestjs/common';
import { AGENT, Runner } from './runner.js';

@Module({ providers: [Runner, { provide: AGENT, useFactory: createAgent, inject: [Bot, Logger] }] })
export class RunnerModule {}
