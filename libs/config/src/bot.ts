import type { ChannelType } from '@gatehouse/core';
import type { ScheduleConfig } from './load-schedules.js';
import type { WebUiConfig } from './load-webui.js';
import type { AgentConfig, Session } from './schema/agent.js';
import type { Secret } from './secret.js';

export interface Quota {
  messagesPerMinute: number;
  messagesPerHour?: number;
  tokensPerSenderPerDay?: number;
  tokensPerDay?: number;
  sendsPerDay?: number;
}

export interface ConnectionConfig {
  name: string;
  /** From the bot's folder. Absent for one that was made at run time. */
  file?: string;
  type: string;
  /** Where its sender ids mean one account each. */
  realm: string;
  /** Whether its word on a sender's email address links them to that member. */
  linksByEmail: boolean;
  channelType: ChannelType;
  settings: Record<string, unknown>;
  /** Those that the entry names. */
  credentials: Map<string, Secret>;
  allowFrom: string[];
  /** Absent where it depends on the thread. */
  audience?: 'public' | 'staff';
  /** For each sender. Absent for no limit. */
  quota?: Quota;
  liveReplies: boolean;
  pacing: boolean;
  requireMention: boolean;
  /** In place of the agent's. */
  session: Partial<Session>;
}

export interface ExposureConfig {
  name: string;
  exposes: 'agent' | 'mcp' | 'webui';
  path: string;
  public: boolean;
  apiKey?: Secret;
  /** For all callers together, since each can give any user id. Absent for no limit. */
  quota?: Quota;
  session: Session;
  /** Of an `mcp` exposure: the name of its server. */
  target?: string;
  allowedHosts?: string[];
  webui?: WebUiConfig;
}

export interface McpServerConfig {
  name: string;
  /** From the bot's folder. */
  file: string;
  transport:
    | { command: string; args: (string | Secret)[]; env: Map<string, string | Secret>; cwd: string }
    | { url: string | Secret; headers?: Secret };
  /** Changes when the entry may reach another server. It holds no secret. */
  identity: string;
  /** The allow list, by the server's own names. */
  tools?: string[];
  /** By the server's own names, and "*" for the rest. */
  approval: Map<string, boolean>;
  /** Empty, or with its separator. */
  prefix: string;
}

/** A bot's folder, read and found sound, with every default filled in. */
export class Bot {
  readonly folder!: string;
  readonly workspace!: string;
  /** For its model's URL. */
  readonly reachesOnlyPublic?: boolean;
  readonly agent!: AgentConfig;
  /** The path of `agent.ts`, where the agent is code. */
  readonly agentFile?: string;
  readonly modelKey?: Secret;
  readonly fallbackKey?: Secret;
  readonly schedules!: ScheduleConfig[];
  readonly transcriptionKey?: Secret;
  readonly oidcSecret?: Secret;
  readonly session!: Session;
  readonly toolFiles!: { name: string; file: string }[];
  readonly mcpServers!: Map<string, McpServerConfig>;
  /** Those of every workspace, by full name. The folder's come first, in order of name. */
  readonly connections!: Map<string, ConnectionConfig>;
  readonly exposures!: Map<string, ExposureConfig>;

  constructor(parts: Bot) {
    Object.assign(this, parts);
  }
}

/** The policy of a connection's or an exposure's threads. */
export function sessionOf({ session, connections, exposures }: Bot, name: string): Session {
  return { ...session, ...(connections.get(name) ?? exposures.get(name))?.session };
}
