import { type ApprovalRule, type Bot, namesSender, partsOf } from '@gatehouse/config';
import { isAtLeast, type Role, ROLES, type Sender, TERMINAL, type User } from '@gatehouse/core';

/** Someone who asks or decides. */
export interface Voter {
  /** The principal, as the audit trail names it. */
  key: string;
  /** All that they are known by. Two voters who share one are one person, with one vote. */
  keys: string[];
  name: string;
  connection: string;
  /** `sender` is who the platform, or a token, says it is. A `caller` of a public exposure is nobody. */
  proof: 'terminal' | 'secret' | 'caller' | { sender: Sender };
  user?: User;
}

export function voterOf({ connections, exposures }: Bot, connection: string, sender: Sender): Voter {
  const { name, user } = sender;
  const as = (key: string, proof: Voter['proof']) => ({ key, keys: [key], name, connection, proof });
  if (user) {
    const key = `user:${user.id}`;
    return { key, keys: [key, ...user.accounts], name: user.name, connection, proof: { sender }, user };
  }
  if (connection === TERMINAL) return as(TERMINAL, 'terminal');
  const exposure = exposures.get(connection);
  const config = connections.get(connection);
  // Each user of a web chat has a secret of their own.
  if (exposure?.webui?.users) return as(`${connection}:${sender.id}`, 'secret');
  if (exposure || config?.channelType.descriptor.trustsSecretHolder)
    return as(`${connection}:*`, exposure?.public ? 'caller' : 'secret');
  return { ...as(`${connection}:${sender.id}`, { sender }), keys: [`${config?.realm ?? connection}:${sender.id}`] };
}

/** A member who acts through the API or the console. */
export const voterFor = (bot: Bot, user: User): Voter =>
  voterOf(bot, '@api', { id: `user:${user.id}`, name: user.name, user });

export const isSamePerson = (one: { keys: string[] }, other: { keys: string[] }): boolean =>
  one.keys.some((key) => other.keys.includes(key));

function isMember({ connections }: Bot, member: string, { connection, proof, user }: Voter): boolean {
  const [kind, id] = partsOf(member);
  if (kind === 'role') return ROLES.includes(id as Role) && isAtLeast(user?.role, id as Role);
  if (kind === 'user') return isAtLeast(user?.role, 'member') && (user?.id === id || user?.email === id.toLowerCase());
  // An account stands for its person wherever they write, for as long as they may start work.
  if (isAtLeast(user?.role, 'member') && user?.accounts.includes(`${connections.get(kind)?.realm}:${id}`)) return true;
  if (kind !== connection) return false;
  return typeof proof === 'object' ? namesSender(id, proof.sender) : proof === 'secret';
}

export function groupsOf(bot: Bot, voter: Voter): string[] {
  const { groups } = bot.agent;
  return Object.keys(groups).filter((group) => groups[group]?.some((member) => isMember(bot, member, voter)));
}

export function ruleFor({ agent: { approvals } }: Bot, tool: string): ApprovalRule {
  return { ...approvals['*'], ...(Object.hasOwn(approvals, tool) && approvals[tool]) };
}

function isApprover(bot: Bot, { approvers = [] }: ApprovalRule, voter: Voter): boolean {
  const groups = groupsOf(bot, voter).map((group) => `group:${group}`);
  return approvers.some((member) => groups.includes(member) || isMember(bot, member, voter));
}

/** Known one by one, and not let in with a crowd. */
function isNamed({ connections }: Bot, { connection, proof, user }: Voter): boolean {
  if (typeof proof === 'string') return proof !== 'caller';
  return (
    isAtLeast(user?.role, 'member') ||
    (connections.get(connection)?.allowFrom.some((entry) => namesSender(entry, proof.sender)) ?? false)
  );
}

export function maySee(bot: Bot, rule: ApprovalRule, requester: Voter): boolean {
  return isNamed(bot, requester) || isApprover(bot, rule, requester);
}

/** By the configuration and the roles as they are now, so that someone who has been removed decides nothing more. */
export function mayDecide(bot: Bot, rule: ApprovalRule, requester: Voter, voter: Voter): boolean {
  const isRequester = isSamePerson(voter, requester);
  if (isRequester && rule.notRequester) return false;
  if (voter.proof === 'terminal') return true;
  if (rule.approvers) return isApprover(bot, rule, voter);
  if (isAtLeast(voter.user?.role, 'admin')) return true;
  if (voter.proof === 'secret' && rule.sendTo !== 'owner' && voter.connection === rule.sendTo?.connection) return true;
  return isRequester && isNamed(bot, voter);
}
