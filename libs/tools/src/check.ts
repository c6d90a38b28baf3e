import type { BotReading, Fault } from '@gatehouse/config';
import { assignNames, switchedOffFaults, unknownRuleFaults } from './name-faults.js';
import { loadToolFiles } from './tool-files.js';

/** The faults that can be found with no server started. */
export async function checkTools(bot: BotReading): Promise<Fault[]> {
  const faults: Fault[] = [];
  await loadToolFiles(bot, { warn: () => undefined }, faults);

  const offers = [...bot.mcpServers.values()].flatMap((config) => (config ? { config, names: config.tools } : []));
  const { owners, clashes } = assignNames(bot.toolFiles, offers);
  // An entry with faults of its own may have any tool, and so may a remote agent.
  const namesAreKnown = offers.length === bot.mcpServers.size && !bot.agent?.remote;
  const ruleNames = namesAreKnown ? Object.keys(bot.agent?.approvals ?? {}) : [];
  const switchedOff = offers.flatMap((offer) => switchedOffFaults(ruleNames, offer));
  return [...faults, ...clashes, ...switchedOff, ...unknownRuleFaults(ruleNames, owners, offers)];
}
