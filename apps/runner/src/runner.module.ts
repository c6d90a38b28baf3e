import { createAgent, createTranscriber } from '@gatehouse/agents';
import { Bot } from '@gatehouse/config';
import { Connections } from '@gatehouse/connections';
import { Files, TurnFiles } from '@gatehouse/files';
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
    {
      provide: TurnFiles,
      useFactory: async (files: Files, connections: Connections, bot: Bot, log: Logger) =>
        new TurnFiles(files, connections, await createTranscriber(bot, log), log),
      inject: [Files, Connections, Bot, Logger],
    },
  ],
})
export class RunnerModule {}
