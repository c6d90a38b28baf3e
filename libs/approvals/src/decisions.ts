import { type Decision, isObject, type Notice, type NoticeName, noticeOf, workspaceOf } from '@gatehouse/core';
import { type Approval, type ApprovalChange, grantIdOf, type Vote } from '@gatehouse/store';
import { jsonSchemaProblem } from '@gatehouse/tools';
import { codeOf } from './codes.js';
import type { Desk } from './desk.js';
import type { Choice } from './keywords.js';
import { isSamePerson, mayDecide, ruleFor, type Voter, voterOf } from './people.js';
import { Prompts } from './prompts.js';
import { grantScopeOf } from './requests.js';

const MAX_REASON = 2000;

const REFUSAL_STATUS = {
  decisionUnknown: 404,
  decisionForbidden: 403,
  decisionExpired: 410,
  decisionLate: 409,
  decisionRepeated: 409,
  decisionNotOffered: 400,
  decisionNeedsArguments: 400,
} satisfies Partial<Record<NoticeName, number>>;
type RefusalName = keyof typeof REFUSAL_STATUS;

export interface Ballot extends Choice {
  voter: Voter;
  messageId?: string;
}

export type DecisionResult =
  /** While `approval` is still open, the notice says how many votes it has. */
  | { accepted: true; approval: Approval; notice?: Notice }
  /** Nothing changed. `status` is the HTTP status that says the same. */
  | { accepted: false; notice: Notice; status: number };

function refusalOf(
  { bot }: Desk,
  approval: Approval,
  { voter, decision, code, editedData }: Ballot,
): RefusalName | undefined {
  const requester = voterOf(bot, approval.connection, approval.requester);
  if (!mayDecide(bot, ruleFor(bot, approval.tool), requester, voter)) return 'decisionForbidden';
  if (code !== undefined && code !== approval.code) return 'decisionUnknown';
  if (approval.outcome) return approval.outcome === 'expired' ? 'decisionExpired' : 'decisionLate';
  // The operator can always end a turn.
  const isOffered = approval.decisions.includes(decision) || (decision === 'cancel' && voter.proof === 'terminal');
  if (!isOffered) return 'decisionNotOffered';
  if (decision === 'edit') return isObject(editedData) ? undefined : 'decisionNeedsArguments';
  const hasVoted = approval.votes.some((vote) => isSamePerson(vote, voter));
  return hasVoted && decision.startsWith('approve') ? 'decisionRepeated' : undefined;
}

/** A grant needs every vote to ask for at least that much. */
function narrowestOf(votes: Vote[]): Decision {
  const decisions = votes.map(({ decision }) => decision);
  return (['approve', 'edit', 'approve_session'] as const).find((each) => decisions.includes(each)) ?? 'approve_always';
}

function closed(desk: Desk, open: Approval, next: Approval, outcome: Decision, deciders: Vote[]): ApprovalChange {
  const approval = { ...next, outcome };
  const scope = grantScopeOf(outcome, { ...open, sender: open.requester }, open);
  const grant = scope && { ...scope, id: grantIdOf(scope), grantedBy: deciders.map(({ voter }) => voter).join(', ') };
  return { approval, grant, deliveries: desk.prompts.closing(open, approval, outcome, deciders) };
}

/** New arguments void every vote but the editor's, and the code and buttons that were shown with the old ones. */
async function edited(desk: Desk, open: Approval, vote: Vote, editedData: unknown): Promise<ApprovalChange> {
  const input = isObject(editedData) && isObject(editedData.correctedArgs) ? editedData.correctedArgs : editedData;
  const json = JSON.stringify(input);
  const problem = await jsonSchemaProblem(open.inputSchema, input);
  if (problem)
    return changeOf(desk, open, {
      ...vote,
      decision: 'reject',
      reason: `The edited arguments are not valid: ${problem}`,
    });

  const next = { ...open, input: json, edited: true, votes: [vote] };
  if (open.quorum === 1) return closed(desk, open, next, 'edit', [vote]);
  const { number } = await desk.store.approvals.reserve(open.threadId);
  const approval = { ...next, code: codeOf(number), prompts: Prompts.at(open.prompts), askedAt: new Date() };
  return {
    approval,
    deliveries: [...desk.prompts.closing(open, approval, 'edit', [vote]), ...desk.prompts.asking(approval)],
  };
}

async function changeOf(desk: Desk, open: Approval, vote: Vote, editedData?: unknown): Promise<ApprovalChange> {
  if (vote.decision === 'edit') return edited(desk, open, vote, editedData);
  const votes = [...open.votes, vote];
  const next = { ...open, votes };
  if (vote.decision === 'reject' || vote.decision === 'cancel') return closed(desk, open, next, vote.decision, [vote]);
  if (votes.length < open.quorum) return { approval: next, deliveries: [] };
  const outcome = narrowestOf(votes);
  return closed(desk, open, next, outcome === 'edit' ? 'approve' : outcome, votes);
}

/** The one way in which a request is decided, from a button, a keyword, a route or the terminal. */
export async function decide(
  desk: Desk,
  request: { id: string } | { code: string },
  ballot: Ballot,
): Promise<DecisionResult> {
  const { notices } = desk.bot.agent;
  const { voter, decision, reason, messageId } = ballot;
  const vote = {
    voter: voter.key,
    keys: voter.keys,
    name: voter.name,
    decision,
    reason: reason?.slice(0, MAX_REASON),
    messageId,
  };
  const refused = (name: RefusalName, choices: string[] = []): DecisionResult => ({
    accepted: false,
    notice: noticeOf(notices, name, { choices: choices.join(', ') }),
    status: REFUSAL_STATUS[name],
  });
  const accepted = (approval: Approval): DecisionResult => {
    const count = { code: approval.code, votes: approval.votes.length, quorum: approval.quorum };
    return {
      accepted: true,
      approval,
      notice: approval.outcome ? undefined : noticeOf(notices, 'approvalCounted', count),
    };
  };

  for (let lostAt = -1; ;) {
    const open = await desk.store.approvals.find(request);
    if (!open || workspaceOf(open.connection) !== desk.bot.workspace) return refused('decisionUnknown');
    if (messageId && open.votes.some((each) => each.messageId === messageId)) return accepted(open);
    // Nobody else changed it, so it was Postgres's clock that refused.
    const refusal = open.revision === lostAt ? 'decisionExpired' : refusalOf(desk, open, ballot);
    if (refusal) return refused(refusal, open.decisions);

    const change = await changeOf(desk, open, vote, ballot.editedData);
    const details = { decision, tool: open.tool, code: open.code, outcome: change.approval.outcome };
    const audit = {
      workspace: desk.bot.workspace,
      actor: { key: voter.key, name: voter.name },
      action: 'approval.decide',
      subject: open.id,
      details,
    };
    if (await desk.apply({ ...change, audit })) return accepted(change.approval);
    lostAt = open.revision;
    // An edit that came first must not receive a vote for the arguments before it.
    ballot = { ...ballot, code: open.code };
  }
}
