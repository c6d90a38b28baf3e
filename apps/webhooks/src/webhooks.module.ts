import { Module } from '@nestjs/common';
import { Doors } from './doors.js';
import { FilesController } from './files.controller.js';
import { InteractionsController } from './interactions.controller.js';
import { ProgramsController } from './programs.controller.js';
import { WebhooksController } from './webhooks.controller.js';

@Module({
  controllers: [WebhooksController, ProgramsController, InteractionsController, FilesController],
  providers: [Doors],
})
export class WebhooksModule {}
