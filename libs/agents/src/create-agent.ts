import { Bot } from '@gatehouse/config';
import type { Agent, Log, Model } from '@gatehouse/core';
import { observer } from '@gatehouse/telemetry';
import { loadCodeModel } from './code-model.js';
import { ModelLoop } from './model-loop.js';
import { createModel } from './models/index.js';
import { createRemoteAgent } from './remote/index.js';

function modelOf({ folder, agent, agentFile, modelKey, reachesOnlyPublic }: Bot, log: Log): Promise<Model> {
  if (!agent.model) return loadCodeModel(folder, agentFile as string);
  if (modelKey && !modelKey.read()) log.warn({}, `The model has no key. ${modelKey.whenUnset}`);
  return createModel({ ...agent.model, reachesOnlyPublic, apiKey: () => modelKey?.read() });
}

async function loopOf(bot: Bot, log: Log): Promise<ModelLoop> {
  const model = await modelOf(bot, log);
  const { provider, name } = bot.agent.model ?? { provider: 'code', name: 'agent' };
  // Only a model that a workspace chose itself is kept to public addresses.
  const observed = observer?.model(model, { provider, model: name, isRunTime: !!bot.reachesOnlyPublic });
  const spare = bot.agent.model?.fallback;
  const onSpare =
    spare && Object.assign(new Bot(bot), { agent: { ...bot.agent, model: spare }, modelKey: bot.fallbackKey });
  return new ModelLoop(observed ?? model, bot.agent, log, onSpare && (await loopOf(onSpare, log)));
}

export function createAgent(bot: Bot, log: Log): Promise<Agent> {
  const { remote, limits } = bot.agent;
  return remote ? createRemoteAgent(bot.folder, remote, limits, log) : loopOf(bot, log);
}
