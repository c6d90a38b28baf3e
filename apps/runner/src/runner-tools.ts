import type { Desk } from '@gatehouse/approvals';
import type { Bus } from '@gatehouse/bus';
import type { Bot } from '@gatehouse/config';
import type { Agent, Toolbox } from '@gatehouse/core';
import type { TurnFiles } from '@gatehouse/files';
import type { Store } from '@gatehouse/store';
import type { Logger } from '@gatehouse/telemetry';

export const AGENT = Symbol('agent');
export const TOOLBOX = Symbol('toolbox');

/** What every turn of a workspace shares. */
export interface RunnerTools {
  agent: Agent;
  toolbox: Pick<Toolbox, 'tools'>;
  turnFiles: TurnFiles;
  desk: Desk;
  bot: Bot;
  store: Store;
  bus: Bus;
  log: Logger;
}
