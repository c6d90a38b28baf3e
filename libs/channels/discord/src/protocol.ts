// Discord's numbers. The enums of discord-api-types are not there at run time.

export const OP = {
  dispatch: 0,
  heartbeat: 1,
  identify: 2,
  resume: 6,
  reconnect: 7,
  invalidSession: 9,
  hello: 10,
  heartbeatAck: 11,
} as const;

export const INTENT = {
  guilds: 1 << 0,
  guildMessages: 1 << 9,
  directMessages: 1 << 12,
  messageContent: 1 << 15,
} as const;

export const PERMISSION = {
  administrator: 1n << 3n,
  viewChannel: 1n << 10n,
  sendMessages: 1n << 11n,
  attachFiles: 1n << 15n,
  readMessageHistory: 1n << 16n,
  createPublicThreads: 1n << 35n,
  sendMessagesInThreads: 1n << 38n,
} as const;

export const INTERACTION = { command: 2, component: 3 } as const;
export const MESSAGE_FLAG = { noPreviews: 1 << 2, ephemeral: 1 << 6 } as const;
export const ERROR = { cannotReply: 160002, threadExists: 160004 } as const;

const EPOCH_MS = 1_420_070_400_000;

/** Ids have 64 bits, and start with the time at which they were made. */
export const isId = (value: unknown): value is string => typeof value === 'string' && /^\d{1,20}$/.test(value);
export const timeOf = (id: string): number => Number(BigInt(id) >> 22n) + EPOCH_MS;
export const idAt = (epochMs: number): string => String(BigInt(Math.max(0, epochMs - EPOCH_MS)) << 22n);
export const compareIds = (one: string, other: string): number => Number(BigInt(one) - BigInt(other));
