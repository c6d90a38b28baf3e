import type { APIOverwrite, APIRole } from 'discord-api-types/v10';
import { PERMISSION } from './protocol.js';

export interface Membership {
  guildId: string;
  userId: string;
  /** Those that the member has, with the server's own role for everyone. */
  roles: Pick<APIRole, 'id' | 'permissions'>[];
}

/** A channel's overwrites apply in three steps: those for everyone, for the member's roles, and for the member. */
export function isAllowed(wanted: bigint, { guildId, userId, roles }: Membership, overwrites: APIOverwrite[]): boolean {
  const union = (bits: string[]) => bits.reduce((all, each) => all | BigInt(each), 0n);
  let held = union(roles.map(({ permissions }) => permissions));
  if (held & PERMISSION.administrator) return true;

  const ownRoles = roles.map(({ id }) => id).filter((id) => id !== guildId);
  for (const ids of [[guildId], ownRoles, [userId]]) {
    const step = overwrites.filter(({ id }) => ids.includes(id));
    held = (held & ~union(step.map(({ deny }) => deny))) | union(step.map(({ allow }) => allow));
  }
  return (held & wanted) === wanted;
}
