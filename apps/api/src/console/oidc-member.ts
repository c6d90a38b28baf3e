import type { OidcConfig } from '@gatehouse/config';
import { DEFAULT_WORKSPACE as workspaceId, type Role, ROLES } from '@gatehouse/core';
import type { Store } from '@gatehouse/store';
import type { Claims } from './oidc.js';

function highestRole({ groupRoles }: OidcConfig, groups: string[]): Role | undefined {
  const given = Object.entries(groupRoles).filter(([group]) => group === '*' || groups.includes(group));
  return ROLES.findLast((role) => given.some(([, each]) => each === role));
}

async function identify({ signIns, members }: Store, { issuer, subject, name, email }: Claims, role?: Role) {
  const who = { workspaceId, issuer, subject };
  const known = await signIns.identify(who);
  if (known) return known;
  const userId =
    (email && (await signIns.userWithEmail(workspaceId, email))) ??
    (role && (await members.add(workspaceId, { name: name?.slice(0, 200) ?? email ?? 'New member', email, role })));
  if (userId) await signIns.bind(who, userId);
  return signIns.identify(who);
}

/** The id of the member that a provider's user is, once they have the role that their groups give now. */
export async function memberFor(store: Store, config: OidcConfig, claims: Claims): Promise<string | undefined> {
  const { issuer, subject, email, groups } = claims;
  const given = highestRole(config, groups);
  const known = await identify(store, claims, given);
  const user = known && (await store.people.find(workspaceId, known.userId));
  // Someone whom an admin removed stays out, whatever their groups.
  if (!user || (!user.role && known.standing !== 'lapsed')) return undefined;

  const keepsOwn = user.role === 'owner' || (!given && known.standing !== 'groups');
  const role = keepsOwn ? user.role : (given ?? null);
  if (role !== user.role) {
    await store.members.change(workspaceId, user.id, { role });
    const actor = { key: `user:${user.id}`, name: user.name };
    await store.audit.record({
      workspace: workspaceId,
      actor,
      action: 'member.groups',
      subject: user.id,
      details: { role },
    });
  }
  await store.signIns.setStanding({ workspaceId, issuer, subject }, !role ? 'lapsed' : keepsOwn ? 'own' : 'groups');
  if (!role) return undefined;
  // Chat accounts link by it. An address that another user has stays theirs.
  if (email && email !== user.email) await store.members.change(workspaceId, user.id, { email });
  return user.id;
}
