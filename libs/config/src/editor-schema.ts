import { CHANNEL_TYPES, loadChannelType } from '@gatehouse/channels';
import type { ChannelType } from '@gatehouse/core';
import { z } from 'zod';
import { scheduleSchema } from './load-schedules.js';
import { agentSchema } from './schema/agent.js';
import { connectionSchema, exposureSchema } from './schema/gateways.js';
import { webUiSchema } from './schema/webui.js';
import { mcpSchema } from './schema/mcp.js';

/** JSON Schemas by which editors complete the keys of `agent.json`, `gateways/*.json` and `mcp/*.json`. */
export async function editorSchemas(): Promise<{ agent: object; gateway: object; mcp: object; schedule: object }> {
  const connections = await Promise.all(
    CHANNEL_TYPES.map(async (type) =>
      connectionSchema(type, ((await loadChannelType(type)) as ChannelType).descriptor),
    ),
  );
  const toJson = (schema: z.ZodType) => ({
    ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }),
    allowComments: true,
    allowTrailingCommas: true,
  });
  return {
    agent: toJson(agentSchema),
    schedule: toJson(scheduleSchema),
    gateway: toJson(z.union([exposureSchema, webUiSchema, ...connections])),
    mcp: toJson(mcpSchema),
  };
}
