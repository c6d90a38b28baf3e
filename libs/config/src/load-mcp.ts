import type { McpServerConfig } from './bot.js';
import { entriesIn } from './entries.js';
import { type Fault, validate } from './faults.js';
import { readJsonFile } from './json-file.js';
import { type McpEntry, mcpSchema, type McpValue } from './schema/mcp.js';
import { type Secret, secretOf } from './secret.js';

function toServer(folder: string, name: string, file: string, entry: McpEntry): McpServerConfig {
  const { command, args = [], env = {}, url, tools, approval, prefix = '' } = entry;
  const valueOf = (value: McpValue) =>
    typeof value === 'string' ? value : (secretOf(folder, value, 'value') as Secret);
  return {
    name,
    file,
    transport:
      command === undefined
        ? { url: valueOf(url as McpValue), headers: secretOf(folder, entry, 'headers') }
        : {
            command,
            args: args.map(valueOf),
            env: new Map(Object.entries(env).map(([key, value]) => [key, valueOf(value)])),
            cwd: folder,
          },
    identity: JSON.stringify({ command, args, env, url }),
    tools,
    approval: new Map(typeof approval === 'boolean' ? [['*', approval]] : Object.entries(approval ?? {})),
    prefix: prefix.replace(/[^_-]$/, '$&_'),
  };
}

/** By declared name. An entry with faults has its name and no server, so that naming it is no second fault. */
export function loadMcpServers(folder: string, faults: Fault[]): Map<string, McpServerConfig | undefined> {
  const servers = new Map<string, McpServerConfig | undefined>();
  for (const { name: base, file } of entriesIn(folder, 'mcp', '.json', faults)) {
    const json = readJsonFile(folder, file, faults);
    const entry = json && validate(file, mcpSchema, json, faults);
    const name = typeof json?.name === 'string' ? json.name : base;
    const isTaken = servers.has(name);
    if (isTaken) {
      const problem = `${servers.get(name)?.file ?? 'Another entry'} has the same name.`;
      faults.push({ file, key: 'name', problem, fix: 'Give each server its own.' });
    }
    servers.set(name, entry && !isTaken ? toServer(folder, name, file, entry) : undefined);
  }
  return servers;
}
