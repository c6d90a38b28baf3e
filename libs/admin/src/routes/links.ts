import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { offerLink } from '../linking.js';
import { keyOfUser } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { id, listOf, time } from '../shapes.js';
import { holderOf, userWithinReach } from '../standing.js';

const link = z.object({
  userId: id,
  provider: z.string(),
  realm: z
    .string()
    .describe('The provider, with "@" and more for a self-hosted server or a connection made at run time'),
  senderId: z.string(),
  label: z.string(),
  method: z.string().pipe(z.enum(['code', 'email'])),
  createdAt: time,
});

const shown = <Row extends { realm: string }>(row: Row) => ({ ...row, provider: row.realm.replace(/@.*/, '') });

export const linkRoutes = {
  'GET /workspaces/:workspace/links': route({
    summary: 'List the linked chat accounts',
    access: 'guest',
    answer: listOf(link),
    handle: async ({ store, workspace }) => ({ items: (await store.members.links(workspace.id)).map(shown) }),
  }),

  'POST /workspaces/:workspace/link-codes': route({
    summary: 'Get a code that links your chat account. It works once, for 15 minutes, and voids your last one',
    access: 'member',
    body: z.strictObject({
      provider: z.string().optional().describe('A channel type. Left out, the code works on any'),
      member: id.optional().describe('Only the command may name someone else'),
    }),
    answer: z.object({
      code: z.string(),
      userId: id.optional().describe('Absent while the workspace has no owner'),
      expiresAt: time,
      ways: z.array(
        z.object({ connection: z.string(), provider: z.string(), displayName: z.string(), send: z.string() }),
      ),
    }),
    async handle(call) {
      const { store, workspace, body } = call;
      const userId = ((await holderOf(call, body.member)) ?? (await store.people.ownerOf(workspace.id)))?.id;
      const offer = await offerLink(call, workspace.id, { userId, provider: body.provider });
      if (offer) return { ...offer, userId };
      const which = body.provider ? 'of that type ' : '';
      throw new Refused(409, `There is no connection ${which}on which an account can be linked. Add one first.`);
    },
    audit: ({ body }, { userId }) => ({
      action: 'link.offer',
      subject: userId ? keyOfUser(userId) : 'owner',
      details: { provider: body.provider },
    }),
  }),

  'DELETE /workspaces/:workspace/members/:member/links/:realm': route({
    summary: "Unlink an account of yours, and void your codes. An admin may unlink anyone's but the owner's",
    access: 'member',
    params: z.object({ member: id, realm: z.string() }),
    answer: link,
    async handle(call) {
      const { store, coordination, workspace, params } = call;
      const user = await userWithinReach(call, params.member);
      // A pairing code names no user.
      for (const holder of user.role === 'owner' ? [user.id, ''] : [user.id])
        await coordination.linkCodes.void(workspace.id, holder, shown(params).provider);
      return shown(found(await store.members.unlink(user.id, params.realm), 'link'));
    },
    audit: (_, { realm, senderId, userId }) => ({
      action: 'link.remove',
      subject: `${realm}:${senderId}`,
      details: { user: keyOfUser(userId) },
    }),
  }),
};
