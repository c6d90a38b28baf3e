import { hash } from 'node:crypto';
import type { McpServerConfig } from '@gatehouse/config';
import type { JsonObject, Tool } from '@gatehouse/core';
import type { Tool as OfferedTool, Progress } from '@modelcontextprotocol/client';
import { checkAgainst } from '../json-schema.js';
import { nameForModels } from '../names.js';
import { resultText } from '../result-text.js';
import { contentText } from './content.js';
import type { McpSource } from './source.js';

/** Nothing for a read-only tool of which its entry says nothing: that is left to `approvals` in agent.json. */
export function approvalOf({ approval }: McpServerConfig, { name, annotations }: OfferedTool): boolean | undefined {
  return approval.get(name) ?? approval.get('*') ?? (annotations?.readOnlyHint === true ? undefined : true);
}

export function versionOf({ identity }: McpServerConfig, { name, description, inputSchema, annotations }: OfferedTool) {
  return hash('sha256', JSON.stringify([identity, name, description, inputSchema, annotations]));
}

const progressText = ({ message, progress, total }: Progress) =>
  message ?? (total === undefined ? String(progress) : `${progress} of ${total}`);

export function mcpTool(source: McpSource, offered: OfferedTool): Tool {
  const { config } = source;
  const input = offered.inputSchema as JsonObject;
  return {
    name: nameForModels(config, offered.name),
    description: offered.description ?? offered.title ?? offered.name,
    input,
    version: versionOf(config, offered),
    idempotent: offered.annotations?.readOnlyHint === true || offered.annotations?.idempotentHint === true,
    check: (value) => checkAgainst(input, value),
    needsApproval: async () => approvalOf(config, offered),
    async run(value, context) {
      const result = await source.callTool(offered, value as JsonObject, {
        signal: context.signal,
        onprogress: (progress) => context.progress(progressText(progress)),
      });
      const text = contentText(result, context);
      if (result.isError) throw new Error(text || 'The tool failed, and gave no reason.');
      return resultText(text || undefined);
    },
  };
}
