import { loadChannelType } from '@gatehouse/channels';
import { type ChannelType, fullNameOf, type JsonObject } from '@gatehouse/core';
import { z } from 'zod';
import { Bot, type ConnectionConfig } from './bot.js';
import { connectionConfigOf } from './connection-config.js';
import { type Fault, FaultyBot, validate } from './faults.js';
import { partsOf } from './references.js';
import { agentSchema, modelSchema } from './schema/agent.js';
import type { ChatAddress } from './schema/approvals.js';
import { runTimeConnectionSchema } from './schema/gateways.js';
import type { Secret } from './secret.js';

// What is made through the API names no variable and no file: these schemas have no such keys.

const { provider, name: modelName, baseUrl, temperature, maxOutputTokens } = modelSchema.shape;

/** A workspace's own agent. Its limits are the folder's. */
export const workspaceAgentSchema = z.strictObject({
  ...agentSchema.pick({
    description: true,
    instructions: true,
    gatewaySession: true,
    notices: true,
    groups: true,
    approvals: true,
    handoff: true,
  }).shape,
  name: agentSchema.shape.name.optional(),
  model: z
    .strictObject({ provider: provider.exclude(['ollama']), name: modelName, baseUrl, temperature, maxOutputTokens })
    .refine((model) => (model.provider === 'openai-compatible') === (model.baseUrl !== undefined), {
      path: ['baseUrl'],
      error: 'A URL goes with the provider "openai-compatible", and with no other.',
    })
    .optional(),
});

function parsed<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const faults: Fault[] = [];
  const result = validate(what, schema, value, faults);
  if (result === undefined) throw new FaultyBot(faults);
  return result;
}

/** One with no credential, such as `mock`, would be open to all. */
export const canBeMadeAtRunTime = ({ descriptor }: ChannelType): boolean => descriptor.credentials.length > 0;

/** @param credentials or why they cannot be had. Throws a `FaultyBot` for settings that are not valid. */
export async function runTimeConnection(
  { name, type, settings }: { name: string; type: string; settings: JsonObject },
  credentials: Record<string, string> | { fault: Error },
): Promise<ConnectionConfig> {
  const channelType = await loadChannelType(type);
  if (!channelType || !canBeMadeAtRunTime(channelType)) {
    throw new FaultyBot([
      { file: name, key: 'type', problem: 'No such connection can be made here.', fix: 'Choose another type.' },
    ]);
  }
  const { descriptor } = channelType;
  const fault = credentials.fault instanceof Error ? credentials.fault.message : undefined;
  const valueOf = (id: string) => (fault ? undefined : (credentials as Record<string, string>)[id]);
  const entry = parsed(
    name,
    runTimeConnectionSchema(descriptor, (id) => fault !== undefined || Boolean(valueOf(id))),
    settings,
  );
  const secrets = descriptor.credentials
    .filter(({ id, optional }) => fault ?? valueOf(id) ?? !optional)
    .map(({ id, label }): [string, Secret] => [
      id,
      { read: () => valueOf(id), whenUnset: fault ?? `${label} has not been entered.` },
    ]);
  return connectionConfigOf({ name, type, channelType, entry, credentials: new Map(secrets) });
}

export interface WorkspaceSettings {
  id: string;
  name: string;
  agent: JsonObject;
  granted: { model?: boolean; tools?: string[] };
}

/** The folder's bot as another workspace has it: its own agent and rules, and nothing of the folder's but its limits. */
export function workspaceBot(
  folder: Bot,
  { id, name, agent: settings, granted }: WorkspaceSettings,
  modelKey?: string,
): Bot {
  const own = parsed('agent', workspaceAgentSchema, settings);
  const qualify = (member: string) =>
    ['group', 'role', 'user'].includes(partsOf(member)[0]) ? member : fullNameOf(id, member);
  const ownChat = (to: ChatAddress) => (to === 'owner' ? to : { ...to, connection: fullNameOf(id, to.connection) });
  const groups = Object.entries(own.groups).map(([group, members]) => [group, members.map(qualify)]);
  const approvals: Bot['agent']['approvals'] = {};
  for (const [tool, { approvers, sendTo, ...rule }] of Object.entries(own.approvals)) {
    approvals[tool] = {
      ...rule,
      ...(approvers && { approvers: approvers.map(qualify) }),
      ...(sendTo && {
        sendTo: ownChat(sendTo),
      }),
    };
  }
  // A tool that is lent stays at least as guarded as the folder has it.
  const lent = folder.agent.approvals;
  for (const tool of new Set(['*', ...Object.keys(lent), ...Object.keys(approvals)])) {
    const [floor, rule] = [lent, approvals].map((rules) => ({ ...rules['*'], ...rules[tool] }));
    const quorum = Math.max(floor?.quorum ?? 1, rule?.quorum ?? 1);
    const decisions = rule?.decisions?.filter(
      (each) => !each.startsWith('approve_') || floor?.decisions?.includes(each),
    );
    approvals[tool] = { ...rule, quorum, decisions, notRequester: floor?.notRequester || rule?.notRequester };
  }

  const { limits, publicUrl, model, transcription } = folder.agent;
  const borrows = !own.model && granted.model;
  return new Bot({
    folder: folder.folder,
    workspace: id,
    agent: {
      ...own,
      name: own.name ?? name,
      groups: Object.fromEntries(groups),
      approvals,
      handoff: own.handoff && { ...own.handoff, sendTo: own.handoff.sendTo && ownChat(own.handoff.sendTo) },
      limits,
      publicUrl,
      model: borrows ? model : own.model,
      remote: borrows ? folder.agent.remote : undefined,
      transcription: borrows ? transcription : undefined,
    },
    agentFile: borrows ? folder.agentFile : undefined,
    modelKey: borrows ? folder.modelKey : { read: () => modelKey, whenUnset: 'The workspace has not entered one.' },
    reachesOnlyPublic: !borrows,
    session: { ...folder.session, ...own.gatewaySession },
    fallbackKey: borrows ? folder.fallbackKey : undefined,
    schedules: [],
    toolFiles: [],
    mcpServers: new Map(),
    connections: folder.connections,
    exposures: new Map(),
  });
}
