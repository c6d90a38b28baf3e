import { CHANNEL_TYPES, loadChannelType } from '@gatehouse/channels';
import type { Bot, ConnectionConfig, ExposureConfig } from './bot.js';
import { connectionConfigOf } from './connection-config.js';
import { entriesIn } from './entries.js';
import { type Fault, quoted, validate } from './faults.js';
import { readJsonFile } from './json-file.js';
import { webUiOf } from './load-webui.js';
import type { Session } from './schema/agent.js';
import { quotaOf, USUAL_QUOTA } from './quota.js';
import { connectionSchema, exposureSchema } from './schema/gateways.js';
import { webUiSchema } from './schema/webui.js';
import { type Secret, secretOf } from './secret.js';

// None for each sender, since callers choose their own ids or share one.
const usualQuotaOf = (isPublic: boolean) => ({
  messagesPerMinute: 60,
  tokensPerDay: USUAL_QUOTA[isPublic ? 'public' : 'staff'].tokensPerDay,
});

interface Source {
  folder: string;
  name: string;
  file: string;
  json: Record<string, unknown>;
  session: Session;
}

function toExposure({ folder, name, file, json, session }: Source, faults: Fault[]): ExposureConfig | undefined {
  const page = json.exposes === 'webui' ? validate(file, webUiSchema, json, faults) : undefined;
  const api = json.exposes === 'webui' ? undefined : validate(file, exposureSchema, json, faults);
  const entry = page ?? api;
  if (!entry) return undefined;
  return {
    name,
    exposes: entry.exposes,
    path: entry.path,
    public: entry.public,
    apiKey: secretOf(folder, entry, 'apiKey'),
    quota: (entry.quota ?? entry.public) ? quotaOf(usualQuotaOf(entry.public), entry.quota || {}) : undefined,
    session: { ...session, ...entry.gatewaySession },
    target: api?.target,
    allowedHosts: entry.allowedHosts,
    webui: page && webUiOf(folder, page, faults),
  };
}

function checkTarget({ file, json: { exposes, target } }: Source, mcpNames: string[], faults: Fault[]): void {
  if (exposes !== 'mcp' || mcpNames.includes(target as string)) return;
  const problem = target === undefined ? 'This key is required.' : `No entry in mcp/ has the name${quoted(target)}.`;
  const fix =
    mcpNames.length > 0 ? `Use one of: ${mcpNames.join(', ')}.` : 'Add the server to serve in mcp/, and name it here.';
  faults.push({ file, key: 'target', problem, fix });
}

async function toConnection(source: Source, faults: Fault[]): Promise<ConnectionConfig | undefined> {
  const { folder, name, file, json } = source;
  const type = typeof json.type === 'string' ? json.type : '';
  const channelType = await loadChannelType(type);
  if (!channelType) {
    const problem =
      json.type === undefined ? 'An entry needs "type" or "exposes".' : `This is an unknown type${quoted(type)}.`;
    return void faults.push({ file, key: 'type', problem, fix: `Use one of: ${CHANNEL_TYPES.join(', ')}.` });
  }
  const { descriptor } = channelType;
  const entry = validate(file, connectionSchema(type, descriptor), json, faults);
  if (!entry) return undefined;

  const credentials = descriptor.credentials.flatMap(({ id, secret: hidden }): [string, Secret][] => {
    const secret = secretOf(folder, entry, id, { hidden });
    return secret ? [[id, secret]] : [];
  });
  return connectionConfigOf({ name, file, type, channelType, entry, credentials: new Map(credentials) });
}

export async function loadGateways(
  folder: string,
  session: Session,
  mcpNames: string[],
  faults: Fault[],
): Promise<Pick<Bot, 'connections' | 'exposures'>> {
  const connections = new Map<string, ConnectionConfig>();
  const exposures = new Map<string, ExposureConfig>();
  const filesByPath = new Map<unknown, string>();
  for (const { name, file } of entriesIn(folder, 'gateways', '.json', faults)) {
    const json = readJsonFile(folder, file, faults);
    if (!json) continue;
    const source = { folder, name, file, json, session };
    if (json.exposes === undefined) {
      const connection = await toConnection(source, faults);
      if (connection) connections.set(name, connection);
      continue;
    }
    const exposure = toExposure(source, faults);
    if (exposure) exposures.set(name, exposure);
    checkTarget(source, mcpNames, faults);
    const twin = json.path !== undefined && filesByPath.get(json.path);
    if (twin)
      faults.push({ file, key: 'path', problem: `${twin} has the same path.`, fix: 'Give each exposure its own.' });
    else filesByPath.set(json.path, file);
  }
  return { connections, exposures };
}
