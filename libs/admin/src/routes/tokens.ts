import { duration } from '@gatehouse/config';
import { isAtLeast } from '@gatehouse/core';
import { z } from 'zod';
import { actorOf, keyOfUser, roleOf } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { DONE, done, id, listOf, name, newToken, token } from '../shapes.js';
import { holderOf, userWithinReach } from '../standing.js';

export const tokenRoutes = {
  'GET /workspaces/:workspace/tokens': route({
    summary: "List your tokens. An admin sees everyone's",
    access: 'guest',
    answer: listOf(token),
    async handle({ store, workspace, principal }) {
      const only = isAtLeast(roleOf(principal), 'admin') ? undefined : principal.user?.id;
      return { items: await store.tokens.list({ workspaceId: workspace.id, userId: only }) };
    },
  }),

  'POST /workspaces/:workspace/tokens': route({
    summary: 'Make a token that acts as you, with the role that you have at each use',
    access: 'guest',
    body: z.strictObject({
      name: name.default('token'),
      expiresIn: duration.optional(),
      member: id.optional().describe('Only the command may name someone else'),
    }),
    answer: newToken,
    async handle(call) {
      const { store, workspace, principal, body } = call;
      const holder =
        (await holderOf(call, body.member)) ?? (await store.people.ensureOwner(workspace.id, actorOf(principal).name));
      const wanted = body.expiresIn ? new Date(Date.now() + body.expiresIn) : undefined;
      // A token that expires makes none that outlasts it.
      const limit = principal.user && principal.kind === 'api' ? principal.expiresAt : null;
      const expiresAt = limit && (!wanted || wanted > limit) ? limit : wanted;
      const { name } = body;
      return store.tokens.issue({ workspaceId: workspace.id, userId: holder.id, kind: 'api', name, expiresAt });
    },
    audit: (_, { id, name, userId }) => ({
      action: 'token.create',
      subject: id,
      details: { name, holder: keyOfUser(userId) },
    }),
  }),

  'DELETE /workspaces/:workspace/tokens/:token': route({
    summary: "Revoke a token of yours. An admin may revoke anyone's but the owner's",
    access: 'guest',
    params: z.object({ token: id }),
    answer: done,
    async handle(call) {
      const { store, workspace, params } = call;
      const [token] = await store.tokens.list({ workspaceId: workspace.id, id: params.token });
      await userWithinReach(call, found(token, 'token').userId);
      await store.tokens.revoke(params.token);
      return DONE;
    },
    audit: ({ params }) => ({ action: 'token.revoke', subject: params.token }),
  }),
};
