import { isAtLeast, type User } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import { roleOf } from './principal.js';
import { found } from './refusals.js';
import type { Call } from './route.js';

type Asking = Pick<Call, 'store' | 'principal' | 'workspace'>;

/** Someone whose role, links or tokens the principal may change: themselves, or as an admin anyone but the owner. */
export async function userWithinReach({ store, principal, workspace }: Asking, id: string): Promise<User> {
  const user = found(await store.people.find(workspace.id, id), 'member');
  const least = user.role === 'owner' ? 'owner' : 'admin';
  if (user.id === principal.user?.id || isAtLeast(roleOf(principal), least)) return user;
  throw new Refused(403, least === 'owner' ? 'Only the owner may do this to the owner.' : 'Only an admin may do this.');
}

/** Who is to get a token or a link code, which let their holder act as that person. Nothing for a terminal that names nobody. */
export async function holderOf({ store, principal, workspace }: Asking, id?: string): Promise<User | undefined> {
  if (id === undefined || id === principal.user?.id) return principal.user;
  if (principal.user) throw new Refused(403, 'You can get this only for yourself. Invite the other person.');
  const user = await store.people.find(workspace.id, id);
  return found(user?.role && user, 'member');
}
