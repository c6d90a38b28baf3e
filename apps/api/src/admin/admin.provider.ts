import { Admin } from '@gatehouse/admin';
import { Bus } from '@gatehouse/bus';
import { Coordination } from '@gatehouse/coordination';
import { Store } from '@gatehouse/store';
import { Logger } from '@gatehouse/telemetry';
import { Workspaces } from '@gatehouse/workspaces';
import type { Provider } from '@nestjs/common';

export const adminProvider: Provider = {
  provide: Admin,
  inject: [Store, Bus, Coordination, Workspaces, Logger],
  useFactory: (store: Store, bus: Bus, coordination: Coordination, workspaces: Workspaces, log: Logger) =>
    new Admin({ store, bus, coordination, workspaces, log }),
};
