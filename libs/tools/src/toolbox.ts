import { type Bot, type Fault, FaultyBot } from '@gatehouse/config';
import type { Log, Toolbox } from '@gatehouse/core';
import { unknownToolFaults } from './rule-names.js';
import { loadToolFiles } from './tool-files.js';

/** Throws a `FaultyBot` with every fault of the bot's tools. */
export async function openToolbox(bot: Bot, log: Log): Promise<Toolbox> {
  const faults: Fault[] = [];
  const tools = await loadToolFiles(bot, log, faults);
  const names = bot.toolFiles.map(({ name }) => name);
  faults.push(...unknownToolFaults(Object.keys(bot.agent.approvals), names));
  if (faults.length > 0) throw new FaultyBot(faults);
  return { tools: () => tools, close: async () => undefined };
}
