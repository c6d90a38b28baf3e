import type { Bot, ExposureConfig } from '@gatehouse/config';
import type { Log } from '@gatehouse/core';
import { redact } from '@gatehouse/telemetry';
import { McpFailure, type McpSource } from '@gatehouse/tools';
import {
  type CallToolRequest,
  type CallToolResult,
  McpServer,
  type Progress,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
  type Tool,
} from '@modelcontextprotocol/server';
import { whyWithheld } from './gate.js';

export interface Served {
  bot: Bot;
  exposure: ExposureConfig;
  source: McpSource;
  log: Log;
  /** The caller has a member's token, and not the exposure's key. */
  toMember?: boolean;
}

/** Ends the request to the target when the caller leaves or the time is up, and passes its progress back. */
function optionsFor({ bot }: Served, { mcpReq }: ServerContext) {
  const progressToken = mcpReq._meta?.progressToken;
  const onprogress = (progress: Progress) =>
    void mcpReq
      .notify({ method: 'notifications/progress', params: { ...progress, progressToken } })
      .catch(() => undefined);
  return {
    signal: AbortSignal.any([mcpReq.signal, AbortSignal.timeout(Math.ceil(bot.agent.limits.toolSeconds * 1000))]),
    onprogress: progressToken === undefined ? undefined : onprogress,
  };
}

/** A target may quote a secret that it was given. */
function redacted<T>(result: T): T {
  return JSON.parse(
    JSON.stringify(result, (_, value: unknown) => (typeof value === 'string' ? redact(value) : value)),
  ) as T;
}

async function toolsOf({ source }: Served, signal: AbortSignal): Promise<ReadonlyMap<string, Tool>> {
  return source.tools ?? source.request({ signal }, async () => source.tools ?? new Map());
}

async function callTool(served: Served, { params }: CallToolRequest, context: ServerContext): Promise<CallToolResult> {
  const { exposure, source, log } = served;
  const options = optionsFor(served, context);
  const tool = (await toolsOf(served, options.signal)).get(params.name);
  if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'There is no such tool.');
  const why = whyWithheld(served, source.config, tool);
  if (why) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `This tool needs approval, and ${why}.`);

  log.info({ exposure: exposure.name, tool: tool.name }, 'A caller of an exposure calls a tool');
  try {
    return redacted(await source.callTool(tool, params.arguments, options));
  } catch (error) {
    // As a result, it reaches the caller's model, which must not take a lost call for one that never ran.
    if (error instanceof McpFailure) return { isError: true, content: [{ type: 'text', text: error.message }] };
    throw error;
  }
}

/** The server that answers one request. A caller's `_meta` is not passed on: it describes their connection, not ours. */
export function serverFor(served: Served): McpServer {
  const { source } = served;
  const mcp = new McpServer({ name: source.config.name, version: '1' }, { instructions: source.instructions });
  const { server } = mcp;
  server.registerCapabilities({ tools: {}, resources: {}, prompts: {}, completions: {} });
  const forward = <T>(context: ServerContext, send: Parameters<typeof source.request<T>>[1]) =>
    source.request(optionsFor(served, context), send).then(redacted);

  server.setRequestHandler('tools/list', async (_, context) => {
    const tools = await toolsOf(served, optionsFor(served, context).signal);
    return { tools: [...tools.values()].filter((tool) => !whyWithheld(served, source.config, tool)) };
  });
  server.setRequestHandler('tools/call', async (request, context) => {
    const result = await callTool(served, request, context);
    return server.projectCallToolResult(result, source.tools?.get(request.params.name)?.outputSchema);
  });
  server.setRequestHandler('resources/list', (_, context) =>
    forward(context, (client, options) => client.listResources(undefined, options)),
  );
  server.setRequestHandler('resources/templates/list', (_, context) =>
    forward(context, (client, options) => client.listResourceTemplates(undefined, options)),
  );
  server.setRequestHandler('resources/read', ({ params: { uri } }, context) =>
    forward(context, (client, options) => client.readResource({ uri }, options)),
  );
  server.setRequestHandler('prompts/list', (_, context) =>
    forward(context, (client, options) => client.listPrompts(undefined, options)),
  );
  server.setRequestHandler('prompts/get', ({ params: { _meta, ...params } }, context) =>
    forward(context, (client, options) => client.getPrompt(params, options)),
  );
  server.setRequestHandler('completion/complete', ({ params: { _meta, ...params } }, context) =>
    forward(context, async (client, options) =>
      client.getServerCapabilities()?.completions ? client.complete(params, options) : { completion: { values: [] } },
    ),
  );
  return mcp;
}
