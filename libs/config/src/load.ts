import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { DEFAULT_WORKSPACE } from '@gatehouse/core';
import { Bot, type McpServerConfig } from './bot.js';
import { entriesIn } from './entries.js';
import { type Fault, FaultyBot, validate } from './faults.js';
import { readJsonFile } from './json-file.js';
import { loadGateways } from './load-gateways.js';
import { loadMcpServers } from './load-mcp.js';
import { loadSchedules } from './load-schedules.js';
import { checkReferences } from './references.js';
import { type AgentConfig, agentSchema, type Session, USUAL_KEY_VARIABLES } from './schema/agent.js';
import { loadEnvFile, secretOf } from './secret.js';

const DEFAULT_SESSION: Session = { policy: 'queue', maxQueueDepth: 50 };
const AGENT = 'agent.json';

function loadAgent(folder: string, hasCode: boolean, faults: Fault[]): AgentConfig | undefined {
  if (!existsSync(join(folder, AGENT))) {
    const fix = 'Name the folder of a bot, or start one with "gatehouse init".';
    return void faults.push({ file: AGENT, problem: `There is no such file in ${folder}.`, fix });
  }
  const json = readJsonFile(folder, AGENT, faults);
  if (!json) return undefined;
  if (json.remote !== undefined) {
    const rival = hasCode ? 'agent.ts' : json.model !== undefined && '"model"';
    if (rival)
      faults.push({ file: AGENT, key: 'remote', problem: `${rival} is an agent too.`, fix: 'Keep one of the two.' });
  } else if (hasCode && json.model !== undefined) {
    faults.push({ file: AGENT, key: 'model', problem: 'agent.ts is an agent too.', fix: 'Keep one of the two.' });
  } else if (!hasCode && json.model === undefined) {
    const fix = 'Run "gatehouse add model", or write agent.ts.';
    faults.push({ file: AGENT, key: 'model', problem: 'The bot has no model and no agent.ts.', fix });
  }
  return validate(AGENT, agentSchema, json, faults);
}

function findToolFiles(folder: string, faults: Fault[]): Bot['toolFiles'] {
  // Helpers, declarations and tests lie among the tools.
  const isTool = ({ file }: { file: string }) => !/^tools\/_|\.(d|test|spec)\.ts$/.test(file);
  const found: Fault[] = [];
  const files = entriesIn(folder, 'tools', '.ts', found);
  faults.push(...found.filter(isTool));
  return files.filter(isTool);
}

/** As much of a folder as is sound, and the faults of the rest. Needs no network and no secret. */
export async function readBot(path: string) {
  const folder = resolve(path);
  const faults: Fault[] = [];
  loadEnvFile(folder, faults);

  const codeFile = join(folder, 'agent.ts');
  const agentFile = existsSync(codeFile) ? codeFile : undefined;
  const agent = loadAgent(folder, agentFile !== undefined, faults);
  const session = { ...DEFAULT_SESSION, ...agent?.gatewaySession };
  const mcpServers = loadMcpServers(folder, faults);
  const gateways = await loadGateways(folder, session, [...mcpServers.keys()], faults);
  const toolFiles = findToolFiles(folder, faults);
  for (const { file } of agent?.remote ? toolFiles : [])
    faults.push({ file, problem: 'A remote agent runs only its own tools.', fix: 'Move this tool to the agent.' });
  const schedules = loadSchedules(folder, faults);
  if (agent) checkReferences(folder, agent, { ...gateways, schedules }, faults);
  return { faults, folder, agent, agentFile, session, toolFiles, mcpServers, schedules, ...gateways };
}

export type BotReading = Awaited<ReturnType<typeof readBot>>;

/** Throws a `FaultyBot` with every fault of the folder. */
export async function loadBot(path: string): Promise<Bot> {
  const { faults, folder, agent, mcpServers, ...parts } = await readBot(path);
  if (!agent || faults.length > 0) throw new FaultyBot(faults);

  const keyOf = (model: AgentConfig['model']) =>
    model && secretOf(folder, model, 'apiKey', { usualEnvVar: USUAL_KEY_VARIABLES[model.provider] });
  return new Bot({
    folder,
    workspace: DEFAULT_WORKSPACE,
    agent,
    modelKey: keyOf(agent.model),
    fallbackKey: keyOf(agent.model?.fallback),
    transcriptionKey: keyOf(agent.transcription),
    oidcSecret: secretOf(folder, agent.auth?.oidc ?? {}, 'clientSecret'),
    mcpServers: mcpServers as Map<string, McpServerConfig>,
    ...parts,
  });
}
