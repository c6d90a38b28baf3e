import { CODE, decide, interactionOf } from '@gatehouse/approvals';
import { type Decision, parseJson, SetupError } from '@gatehouse/core';
import { z } from 'zod';
import { attachTo } from '../hosting/running-bot.js';
import { table } from '../table.js';
import { describeRequest, operatorOf } from '../terminal/ask-decision.js';

interface Output {
  json?: boolean;
}

const isId = (text: string) => z.uuid().safeParse(text).success;

export async function list(folder: string, { json }: Output): Promise<void> {
  await using attached = await attachTo(folder);
  const open = await attached.store.approvals.open({ workspaceId: attached.bot.workspace });
  const entries = open.map((approval) => {
    const { connection, requester, quorum, votes } = approval;
    return {
      ...interactionOf(attached.bot, approval),
      connection,
      requester,
      quorum,
      approvedBy: votes.map(({ voter }) => voter),
    };
  });
  const descriptions = open.map((approval) => {
    const { decisions, votes, quorum, expiresAt } = approval;
    return `${describeRequest(approval)}\n${votes.length} of ${quorum} approvals; takes ${decisions.join(', ')}; expires ${expiresAt.toISOString()}`;
  });
  console.log(json ? JSON.stringify(entries) : descriptions.join('\n\n') || 'No request is open.');
}

export async function decideRequest(
  request: string,
  decision: Decision,
  folder: string,
  { json, reason, input }: Output & { reason?: string; input?: string },
): Promise<void> {
  if (!isId(request) && !CODE.test(request))
    throw new SetupError('Name a request by its code or id: see "gatehouse approvals list".');
  if (input !== undefined && decision !== 'edit') throw new SetupError('--input goes only with the decision "edit".');
  await using attached = await attachTo(folder);
  const { bot, desk } = attached;
  const ballot = { decision, reason, editedData: parseJson(input ?? ''), voter: operatorOf(bot) };
  const result = await decide(desk, isId(request) ? { id: request } : { code: request.toUpperCase() }, ballot);
  if (!result.accepted) throw new SetupError(result.notice.text);
  const { approval, notice } = result;
  const why = approval.votes.at(-1)?.reason;
  console.log(
    json
      ? JSON.stringify(interactionOf(bot, approval))
      : (notice?.text ?? `${approval.code}: ${approval.outcome}.${why ? ` ${why}` : ''}`),
  );
}

export async function listGrants(folder: string, { json }: Output): Promise<void> {
  await using attached = await attachTo(folder);
  const grants = await attached.store.grants.list();
  const rows = grants.map(({ id, person, tool, threadId, grantedBy }) => [
    id,
    person,
    tool,
    threadId ? 'one thread' : 'always',
    grantedBy,
  ]);
  console.log(
    json
      ? JSON.stringify(grants)
      : table(['Grant', 'Person', 'Tool', 'Holds', 'Given by'], rows) || 'There is no grant.',
  );
}

export async function revoke(grant: string, folder: string): Promise<void> {
  await using attached = await attachTo(folder);
  if (!isId(grant) || !(await attached.store.grants.revoke(grant)))
    throw new SetupError('There is no such grant: see "gatehouse approvals grants".');
  console.log('Revoked.');
}
