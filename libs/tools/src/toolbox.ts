import { type Bot, type Fault, FaultyBot } from '@gatehouse/config';
import { type Log, settlesWithin, type Tool, type Toolbox } from '@gatehouse/core';
import type { McpSource } from './mcp/source.js';
import { startMcpSource } from './mcp/start.js';
import { mcpTool } from './mcp/tool.js';
import { assignNames, type Owner, switchedOffFaults, unknownApprovalFaults, unknownRuleFaults } from './name-faults.js';
import { nameForModels } from './names.js';
import { loadToolFiles } from './tool-files.js';

const WAIT_FOR_SERVERS_MS = 5000;

class BotToolbox implements Toolbox {
  private current = new Map<string, Tool>();
  private owners = new Map<string, Owner>();
  private logged = new Set<string>();

  constructor(
    private readonly bot: Bot,
    private readonly fileTools: Map<string, Tool>,
    private readonly sources: McpSource[],
  ) {}

  tools(): ReadonlyMap<string, Tool> {
    return this.current;
  }

  async close(): Promise<void> {
    await Promise.all(this.sources.map((source) => source.close()));
  }

  /** Takes the tools that the servers have now, and gives what is wrong with their names. */
  gather(): Fault[] {
    const offers = this.sources.map(({ config, tools }) => ({ config, names: tools && [...tools.keys()] }));
    const { owners, clashes } = assignNames(this.bot.toolFiles, offers, this.owners);
    this.owners = owners;
    this.current = new Map(this.fileTools);
    for (const source of this.sources) {
      for (const offered of source.tools?.values() ?? []) {
        const name = nameForModels(source.config, offered.name);
        const owner = owners.get(name);
        if (owner?.file === source.config.file && owner.ownName === offered.name) {
          this.current.set(name, mcpTool(source, offered));
        }
      }
    }
    const ruleNames = this.bot.agent.remote ? [] : Object.keys(this.bot.agent.approvals);
    const unknownRules = unknownRuleFaults(ruleNames, owners, offers);
    const switchedOff = offers.flatMap((offer) => switchedOffFaults(ruleNames, offer));
    return [...clashes, ...offers.flatMap(unknownApprovalFaults), ...unknownRules, ...switchedOff];
  }

  /** Once the bot runs, a server's change must not stop it. Each fault is logged when it first shows. */
  gatherAgain(log: Log): void {
    const lines = this.gather().map(
      ({ file, key, problem, fix }) => `${file}${key ? `: ${key}` : ''}: ${problem} ${fix}`,
    );
    for (const line of lines) if (!this.logged.has(line)) log.warn({}, line);
    this.logged = new Set(lines);
  }
}

/** Throws a `FaultyBot` with every fault of the bot's tools. A server that is down or slow joins later. */
export async function openToolbox(bot: Bot, log: Log): Promise<Toolbox> {
  const faults: Fault[] = [];
  const fileTools = await loadToolFiles(bot, log, faults);
  const sources = await Promise.all([...bot.mcpServers.values()].map((config) => startMcpSource(config, log)));
  await settlesWithin(WAIT_FOR_SERVERS_MS, Promise.all(sources.map((source) => source.firstTry)));

  const toolbox = new BotToolbox(bot, fileTools, sources);
  faults.push(...toolbox.gather());
  if (faults.length > 0) {
    await toolbox.close();
    throw new FaultyBot(faults);
  }
  for (const source of sources) source.onToolsChanged = () => toolbox.gatherAgain(log);
  return toolbox;
}
