import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { voidPairingCodes } from '../linking.js';
import { keyOfUser } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { email, givenRole, id, listOf, name, user } from '../shapes.js';
import { userWithinReach } from '../standing.js';

const params = z.object({ member: id });

function refuse(message: string): never {
  throw new Refused(409, message);
}

const OWNER_STAYS = 'A workspace has exactly one owner. Transfer it to another member first.';
const ADDRESS_TAKEN = 'Someone in this workspace has that email address.';

export const memberRoutes = {
  'GET /workspaces/:workspace/members': route({
    summary: 'List the members, and those who have been removed',
    access: 'guest',
    answer: listOf(user),
    handle: async ({ store, workspace }) => ({ items: await store.members.list(workspace.id) }),
  }),

  'POST /workspaces/:workspace/members': route({
    summary: 'Add a member, with no token. A platform that verifies their email address links them',
    access: 'admin',
    body: z.strictObject({ name, email: email.optional(), role: givenRole.default('member') }),
    answer: user,
    async handle({ store, workspace, body }) {
      const added = (await store.members.add(workspace.id, body)) ?? refuse(ADDRESS_TAKEN);
      return found(await store.people.find(workspace.id, added), 'member');
    },
    audit: (_, { id, name, role }) => ({ action: 'member.add', subject: keyOfUser(id), details: { name, role } }),
  }),

  'PATCH /workspaces/:workspace/members/:member': route({
    summary: 'Change a name, an email address or a role. A role brings back someone who was removed',
    access: 'admin',
    params,
    body: z.strictObject({ name, email: email.nullable(), role: givenRole }).partial(),
    answer: user,
    async handle(call) {
      const { store, workspace, params, body } = call;
      await userWithinReach(call, params.member);
      const outcome = await store.members.change(workspace.id, params.member, body);
      if (outcome !== 'changed') refuse(outcome === 'isOwner' ? OWNER_STAYS : ADDRESS_TAKEN);
      return found(await store.people.find(workspace.id, params.member), 'member');
    },
    audit: ({ body }, { id }) => ({ action: 'member.change', subject: keyOfUser(id), details: body }),
  }),

  'DELETE /workspaces/:workspace/members/:member': route({
    summary: 'Remove a member. Their tokens end, and their links stay',
    access: 'admin',
    params,
    answer: user,
    async handle(call) {
      const member = await userWithinReach(call, call.params.member);
      if ((await call.store.members.change(call.workspace.id, member.id, { role: null })) !== 'changed')
        refuse(OWNER_STAYS);
      return { ...member, role: null };
    },
    audit: (_, { id, name }) => ({ action: 'member.remove', subject: keyOfUser(id), details: { name } }),
  }),

  'PUT /workspaces/:workspace/owner': route({
    summary: 'Make a member the owner. The present owner becomes an admin',
    access: 'owner',
    body: z.strictObject({ member: id }),
    answer: user,
    async handle(call) {
      const { store, workspace, principal, body } = call;
      const member = await store.people.find(workspace.id, body.member);
      const heir = found(member?.role && member, 'member');
      await voidPairingCodes(call, workspace.id);
      if (!(await store.members.transfer(workspace.id, heir.id, principal.user?.id)))
        refuse('The owner or that member has just changed. Look again.');
      return { ...heir, role: 'owner' as const };
    },
    audit: (_, { id, name }) => ({ action: 'owner.transfer', subject: keyOfUser(id), details: { name } }),
  }),
};
