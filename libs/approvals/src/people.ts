import { type ApprovalRule, type Bot, namesSender, partsOf } from '@gatehouse/config';
import { type Sender, TERMINAL } from '@gatehouse/core';

/** Someone who asks or decides. One key casts one vote. */
export interface Voter {
  key: string;
  name: string;
  connection: string;
  /** `sender` is who the platform says it is. A `caller` of a public exposure is nobody. */
  proof: 'terminal' | 'secret' | 'caller' | { sender: Sender };
}

export function voterOf({ connections, exposures }: Bot, connection: string, sender: Sender): Voter {
  const { name } = sender;
  if (connection === TERMINAL) return { key: TERMINAL, name, connection, proof: 'terminal' };
  const exposure = exposures.get(connection);
  if (exposure || connections.get(connection)?.channelType.descriptor.trustsSecretHolder) {
    return { key: `${connection}:*`, name, connection, proof: exposure?.public ? 'caller' : 'secret' };
  }
  return { key: `${connection}:${sender.id}`, name, connection, proof: { sender } };
}

function isMember(member: string, { connection, proof }: Voter): boolean {
  const [where, id] = partsOf(member);
  if (where !== connection) return false;
  return typeof proof === 'object' ? namesSender(id, proof.sender) : proof === 'secret';
}

export function groupsOf({ agent }: Bot, voter: Voter): string[] {
  return Object.keys(agent.groups).filter((group) => agent.groups[group]?.some((member) => isMember(member, voter)));
}

export function ruleFor({ agent: { approvals } }: Bot, tool: string): ApprovalRule {
  return { ...approvals['*'], ...(Object.hasOwn(approvals, tool) && approvals[tool]) };
}

function isApprover(bot: Bot, { approvers = [] }: ApprovalRule, voter: Voter): boolean {
  const groups = groupsOf(bot, voter).map((group) => `group:${group}`);
  return approvers.some((member) => groups.includes(member) || isMember(member, voter));
}

/** Known one by one, and not let in with a crowd. */
function isNamed({ connections }: Bot, { connection, proof }: Voter): boolean {
  if (typeof proof === 'string') return proof !== 'caller';
  return connections.get(connection)?.allowFrom.some((entry) => namesSender(entry, proof.sender)) ?? false;
}

export function maySee(bot: Bot, rule: ApprovalRule, requester: Voter): boolean {
  return isNamed(bot, requester) || isApprover(bot, rule, requester);
}

/** By the configuration as it is now, so that someone who has been taken off a list decides nothing more. */
export function mayDecide(bot: Bot, rule: ApprovalRule, requester: Voter, voter: Voter): boolean {
  const isRequester = voter.key === requester.key;
  if (isRequester && rule.notRequester) return false;
  if (voter.proof === 'terminal') return true;
  if (rule.approvers) return isApprover(bot, rule, voter);
  if (voter.proof === 'secret' && voter.connection === rule.sendTo?.connection) return true;
  return isRequester && isNamed(bot, voter);
}
