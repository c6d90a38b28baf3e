/** The workspace that a bot's folder is. */
export const DEFAULT_WORKSPACE = 'default';
export const WORKSPACE_ID = /^[a-z\d][a-z\d-]{0,39}$/;

// No name may hold it, so a connection's full name tells its workspace, and nothing keyed by it can collide.
const SEPARATOR = '~';

/** A connection's name among those of all workspaces. Outside configuration, a connection is always named by this. */
export const fullNameOf = (workspace: string, name: string): string =>
  workspace === DEFAULT_WORKSPACE ? name : workspace + SEPARATOR + name;

export function workspaceOf(connection: string): string {
  const end = connection.indexOf(SEPARATOR);
  return end < 0 ? DEFAULT_WORKSPACE : connection.slice(0, end);
}

export const localNameOf = (connection: string): string => connection.slice(connection.indexOf(SEPARATOR) + 1);

/** From least to most. The first two only read. */
export const ROLES = ['guest', 'viewer', 'member', 'admin', 'owner'] as const;
export type Role = (typeof ROLES)[number];

export const isAtLeast = (role: Role | null | undefined, least: Role): boolean =>
  !!role && ROLES.indexOf(role) >= ROLES.indexOf(least);

/** One person, on every platform. */
export type User = {
  id: string;
  name: string;
  email: string | null;
  /** Null for someone who is no longer a member. */
  role: Role | null;
  /** Their linked accounts, each `<realm>:<sender id>`. */
  accounts: string[];
};
