import { Module } from '@nestjs/common';
import { Doors } from './doors.js';
import { InteractionsController } from './interactions.controller.js';
import { ProgramsController } from './programs.controller.js';
import { WebhooksController } from './webhooks.controller.js';

@Module({ controllers: [WebhooksController, ProgramsController, InteractionsController], providers: [Doors] })
export class WebhooksModule {}
