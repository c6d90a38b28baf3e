import { decide, isSamePerson, mayDecide, maySee, ruleFor, type Voter, voterFor, voterOf } from '@gatehouse/approvals';
import type { Bot } from '@gatehouse/config';
import { DECISIONS, isAtLeast, localNameOf, TERMINAL, workspaceOf } from '@gatehouse/core';
import { Refused } from '@gatehouse/routes';
import type { Approval } from '@gatehouse/store';
import { jsonSchemaProblem } from '@gatehouse/tools';
import { z } from 'zod';
import type { Principal } from '../principal.js';
import { found } from '../refusals.js';
import { route } from '../route.js';
import { id, jsonObject, listOf, time } from '../shapes.js';

const INBOX = { read: 1000, shown: 200 };
const decision = z.enum(DECISIONS);

const request = z.object({
  id,
  code: z.string(),
  tool: z.string(),
  input: z.unknown(),
  inputSchema: jsonObject,
  edited: z.boolean(),
  requester: z.string(),
  connection: z.string(),
  conversation: id,
  message: id,
  decisions: z.array(decision),
  quorum: z.number(),
  votes: z.array(z.object({ name: z.string(), decision, reason: z.string().optional() })),
  outcome: z.string().nullable().describe('Null while it is open'),
  mayDecide: z.boolean(),
  hasVoted: z.boolean(),
  askedAt: time,
  expiresAt: time,
});

const voterOfPrincipal = (bot: Bot, principal: Principal): Voter =>
  principal.user ? voterFor(bot, principal.user) : voterOf(bot, TERMINAL, { id: TERMINAL, name: principal.terminal });

/** Nothing unless the voter may decide it, is an admin, or asked and would be shown it in their chat. */
function shownTo(bot: Bot, voter: Voter, approval: Approval) {
  const rule = ruleFor(bot, approval.tool);
  const requester = voterOf(bot, approval.connection, approval.requester);
  const decides = mayDecide(bot, rule, requester, voter);
  const isOwn = isSamePerson(voter, requester) && maySee(bot, rule, voter);
  if (!decides && !isOwn && !isAtLeast(voter.user?.role, 'admin')) return undefined;
  return {
    ...approval,
    input: JSON.parse(approval.input) as unknown,
    requester: requester.name,
    connection: localNameOf(approval.connection),
    conversation: approval.threadId,
    message: approval.turnId,
    mayDecide: decides,
    hasVoted: approval.votes.some((vote) => isSamePerson(vote, voter)),
  };
}

export const approvalRoutes = {
  'GET /workspaces/:workspace/approvals': route({
    summary: 'List the oldest open requests that you may see',
    access: 'guest',
    answer: listOf(request),
    async handle({ store, workspace: { id: workspaceId, bot }, principal }) {
      const voter = voterOfPrincipal(bot, principal);
      const open = await store.approvals.open({ workspaceId }, INBOX.read);
      return { items: open.flatMap((approval) => shownTo(bot, voter, approval) ?? []).slice(0, INBOX.shown) };
    },
  }),

  // The decision and its audit row are one commit.
  'POST /workspaces/:workspace/approvals/:approval/decisions': route({
    summary: 'Decide a request, or edit its arguments',
    access: 'member',
    params: z.object({ approval: id }),
    body: z.strictObject({
      decision,
      editedData: jsonObject.optional().describe('The new arguments of an edit'),
      reason: z.string().optional(),
      code: z.string().optional().describe('With it, a request that has been edited since it was read is not decided'),
    }),
    answer: request,
    async handle({ store, workspace: { id: workspaceId, bot, desk }, principal, params, body }) {
      const voter = voterOfPrincipal(bot, principal);
      const open = found(await store.approvals.find({ id: params.approval }), 'request');
      found(workspaceOf(open.connection) === workspaceId && shownTo(bot, voter, open), 'request');
      // In a chat, such an edit rejects the request. In a form it can be mended.
      const problem = body.editedData && (await jsonSchemaProblem(open.inputSchema, body.editedData));
      if (problem) throw new Refused(400, `The edited arguments are not valid: ${problem}`);
      const editedData = body.editedData && { correctedArgs: body.editedData };
      const result = await decide(desk, { id: open.id }, { ...body, editedData, voter });
      if (!result.accepted) throw new Refused(result.status, result.notice.text);
      return found(shownTo(bot, voter, result.approval), 'request');
    },
  }),
};
