import { Desk } from '@gatehouse/approvals';
import { Bus } from '@gatehouse/bus';
import { Coordination } from '@gatehouse/coordination';
import { Files } from '@gatehouse/files';
import { Logger } from '@gatehouse/telemetry';
import { type DynamicModule, Module } from '@nestjs/common';
import { Asker } from '../asker.js';
import { Chat, type WebExposure } from './chat.js';
import { conversationsController } from './conversations.controller.js';
import { pageController } from './page.controller.js';
import { settingsController } from './settings.controller.js';
import { turnsController } from './turns.controller.js';

/** The page and the API of one `exposes: "webui"` entry. */
export function webUiModule(exposure: WebExposure): DynamicModule {
  @Module({})
  class WebUiModule {}

  const chat = {
    provide: Chat,
    inject: [Desk, Asker, Bus, Coordination, Files, Logger],
    useFactory: (desk: Desk, asker: Asker, bus: Bus, coordination: Coordination, files: Files, log: Logger) =>
      new Chat(exposure, { desk, asker, bus, coordination, files }, log),
  };
  const controllers = [pageController, turnsController, conversationsController, settingsController];
  return { module: WebUiModule, controllers: controllers.map((of) => of(exposure)), providers: [Asker, chat] };
}
