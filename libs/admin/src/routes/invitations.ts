import { duration } from '@gatehouse/config';
import { Refused } from '@gatehouse/routes';
import { z } from 'zod';
import { actorOf, keyOfUser } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { DONE, done, email, givenRole, id, listOf, name, newToken, time, user } from '../shapes.js';

const ALREADY_MEMBER = 'A member already has the email address of this invitation.';

const invitation = z.object({
  id,
  role: z.string(),
  name: z.string().nullable(),
  email: z.string().nullable(),
  invitedBy: z.string(),
  createdAt: time,
  expiresAt: time,
});

export const invitationRoutes = {
  'GET /workspaces/:workspace/invitations': route({
    summary: 'List the open invitations',
    access: 'admin',
    answer: listOf(invitation),
    handle: async ({ store, workspace }) => ({ items: await store.invitations.list(workspace.id) }),
  }),

  'POST /workspaces/:workspace/invitations': route({
    summary: 'Invite someone. With the email address of a removed member, it brings that person back',
    access: 'admin',
    body: z.strictObject({
      role: givenRole.default('member'),
      name: name.optional(),
      email: email.optional(),
      expiresIn: duration.prefault('7d'),
    }),
    answer: invitation.extend({ secret: z.string().describe('Shown only this once. It works once') }),
    async handle({ store, workspace, principal, body: { expiresIn, ...invited } }) {
      if (invited.email && (await store.members.hasEmail(workspace.id, invited.email)))
        throw new Refused(409, ALREADY_MEMBER);
      const expiresAt = new Date(Date.now() + expiresIn);
      const invitedBy = actorOf(principal).key;
      return store.invitations.issue({ ...invited, workspaceId: workspace.id, invitedBy, expiresAt });
    },
    audit: (_, { id, role, email }) => ({ action: 'invitation.create', subject: id, details: { role, email } }),
  }),

  'DELETE /workspaces/:workspace/invitations/:invitation': route({
    summary: 'Withdraw an invitation',
    access: 'admin',
    params: z.object({ invitation: id }),
    answer: done,
    async handle({ store, workspace, params }) {
      found(await store.invitations.withdraw(workspace.id, params.invitation), 'invitation');
      return DONE;
    },
    audit: ({ params }) => ({ action: 'invitation.withdraw', subject: params.invitation }),
  }),

  'POST /invitations/accept': route({
    summary: 'Become a member, and get a token',
    access: 'public',
    body: z.strictObject({ secret: z.string().trim().min(1), name: name.optional() }),
    answer: z.object({ workspace: z.string(), invitation: id, user, token: newToken }),
    async handle({ store, body }) {
      const accepted = await store.invitations.accept(body.secret, body.name);
      if (!accepted) throw new Refused(404, 'This invitation is unknown, used or expired. Ask for a new one.');
      const { workspaceId, userId } = accepted;
      if (!userId) throw new Refused(409, ALREADY_MEMBER);
      return {
        workspace: workspaceId,
        invitation: accepted.id,
        user: found(await store.people.find(workspaceId, userId), 'member'),
        token: await store.tokens.issue({ workspaceId, userId, kind: 'api', name: 'invitation' }),
      };
    },
    audit: (_, { workspace, invitation, user: { id, name, role } }) => ({
      workspace,
      actor: { key: keyOfUser(id), name },
      action: 'invitation.accept',
      subject: invitation,
      details: { role },
    }),
  }),
};
