import { randomUUID } from 'node:crypto';
import type { ApprovalRule, Bot } from '@gatehouse/config';
import { resolveAddress } from '@gatehouse/connections';
import { type Address, BadInput, type Decision, type Sender, type Tool } from '@gatehouse/core';
import type { Approval, Destination, GrantScope } from '@gatehouse/store';
import { codeOf } from './codes.js';
import type { Desk } from './desk.js';
import { mayDecide, maySee, ruleFor, voterOf } from './people.js';
import { Prompts } from './prompts.js';

const DEFAULT_TTL_MS = 900_000;
const DEFAULT_DECISIONS: Decision[] = ['approve', 'reject'];

/** Whose turn wants a tool, and where. */
export interface Requester {
  connection: string;
  threadId: string;
  sender: Sender;
  /** Absent for a caller, who is sent nothing. */
  address?: Address;
}

/** A grant is the requester's alone, so that in a group it does not pass to whoever else writes there. */
export function grantScopeOf(
  decision: Decision,
  { connection, threadId, sender }: Requester,
  { tool, toolVersion }: Pick<Approval, 'tool' | 'toolVersion'>,
): GrantScope | undefined {
  const person = sender.user ? `user:${sender.user.id}` : `${connection}:${sender.id}`;
  // An id that everyone shares gets no more than the thread.
  if (decision === 'approve_always' && (sender.user || !sender.shared)) return { person, tool, toolVersion };
  return decision.startsWith('approve_') ? { person, tool, toolVersion, threadId } : undefined;
}

export async function needsApproval(
  { bot, store }: Desk,
  requester: Requester,
  tool: Pick<Tool, 'name' | 'version' | 'needsApproval'>,
  input: unknown,
): Promise<boolean> {
  // Nobody writes a rule for one tool and means it to run unasked.
  if (!((await tool.needsApproval(input)) ?? Object.hasOwn(bot.agent.approvals, tool.name))) return false;
  // Anyone can give any user id to a public exposure, so no grant holds there.
  if (voterOf(bot, requester.connection, requester.sender).proof === 'caller') return true;
  const { decisions = [] } = ruleFor(bot, tool.name);
  const asItIs = { tool: tool.name, toolVersion: tool.version };
  const scopes = decisions.flatMap((decision) => grantScopeOf(decision, requester, asItIs) ?? []);
  return !(await store.database.persist(() => store.grants.anyOf(scopes)));
}

async function placesOf(
  desk: Desk,
  rule: ApprovalRule,
  { connection, threadId, sender, address }: Requester,
): Promise<Destination[]> {
  const places: Destination[] = [];
  if (address && maySee(desk.bot, rule, voterOf(desk.bot, connection, sender)))
    places.push({ connection, threadId, address });
  // An owner who cannot be written to still finds the request in the console.
  const staff =
    rule.sendTo &&
    (await resolveAddress(desk, desk.bot.workspace, rule.sendTo).catch((error: unknown) => {
      if (!(error instanceof BadInput)) throw error;
    }));
  if (staff && places[0]?.threadId !== staff.threadId)
    places.push({ connection: staff.connection, threadId: staff.threadId, address: staff.address });
  return places;
}

/** A request that is not stored yet. It is stored with its prompts when its turn stops. */
export async function draftRequest(
  desk: Desk,
  requester: Requester,
  {
    turnId,
    call,
    tool,
    input,
  }: { turnId: string; call: string; tool: Pick<Tool, 'name' | 'version' | 'input'>; input: string },
): Promise<Approval> {
  const { bot, store, connections } = desk;
  const { connection, threadId, sender } = requester;
  const rule = ruleFor(bot, tool.name);
  const voter = voterOf(bot, connection, sender);
  const { number, threadKey } = await store.approvals.reserve(threadId);
  const ttlMs = rule.expiresIn ?? connections.get(connection)?.channel.requestTtlMs ?? DEFAULT_TTL_MS;
  return {
    id: randomUUID(),
    code: codeOf(number),
    connection,
    threadId,
    threadKey,
    turnId,
    call,
    requester: sender,
    tool: tool.name,
    toolVersion: tool.version,
    input,
    inputSchema: tool.input,
    edited: false,
    decisions: rule.decisions ?? DEFAULT_DECISIONS,
    quorum: rule.quorum ?? 1,
    holdsThread: mayDecide(bot, rule, voter, voter),
    prompts: Prompts.at(await placesOf(desk, rule, requester)),
    votes: [],
    outcome: null,
    revision: 0,
    askedAt: new Date(),
    expiresAt: new Date(Date.now() + ttlMs),
  };
}

/** A remote agent's request holds its thread even where the requester may neither decide it nor be shown it. */
export function awaitsRequester(bot: Bot, { connection, requester, tool }: Approval): boolean {
  const voter = voterOf(bot, connection, requester);
  return !bot.agent.remote || mayDecide(bot, ruleFor(bot, tool), voter, voter);
}
