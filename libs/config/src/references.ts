import { type Role, ROLES } from '@gatehouse/core';
import type { Bot } from './bot.js';
import { entriesIn } from './entries.js';
import { type Fault, keyOf } from './faults.js';
import type { AgentConfig } from './schema/agent.js';
import type { ApprovalRule, ChatAddress } from './schema/approvals.js';

type Gateways = Pick<Bot, 'connections' | 'exposures'> & Partial<Pick<Bot, 'schedules'>>;
type Finding = Pick<Fault, 'problem' | 'fix'> | undefined;

/** A member, split at its first colon: a connection and a sender, or `group` and a name. */
export function partsOf(member: string): [string, string] {
  const colon = member.indexOf(':');
  return [member.slice(0, colon), member.slice(colon + 1)];
}

const oneOf = (names: Iterable<string>) => `Use one of: ${[...names].join(', ') || '(there is none yet)'}.`;

/** Approvers, with each group's members in its place. */
export const membersOf = ({ groups }: AgentConfig, approvers: string[]): string[] =>
  approvers.flatMap((member) => {
    const [kind, group] = partsOf(member);
    return kind === 'group' && Object.hasOwn(groups, group) ? (groups[group] ?? []) : member;
  });

function checkQuorum(agent: AgentConfig, { approvers, quorum = 1 }: ApprovalRule): Finding {
  const members = approvers && new Set(membersOf(agent, approvers));
  // A role may have any number of people, an unknown group is a fault of its own, and the terminal has one vote more.
  if (!members || [...members].some((each) => /^(role|group):/.test(each)) || quorum <= members.size + 1)
    return undefined;
  return {
    problem: `It needs ${quorum} approvals, and its approvers and the terminal have only ${members.size + 1} votes.`,
    fix: 'Lower the quorum, or add approvers.',
  };
}

/** Checks what agent.json says of groups and of entries in gateways/. */
export function checkReferences(folder: string, agent: AgentConfig, gateways: Gateways, faults: Fault[]): void {
  const { connections, exposures } = gateways;
  // An entry with faults of its own is missing from `gateways`, and naming it is no second fault.
  const names = entriesIn(folder, 'gateways', '.json', []).map(({ name }) => name);
  const noSuchEntry = (name: string): Finding =>
    names.includes(name) ? undefined : { problem: 'There is no such connection.', fix: oneOf(names) };
  const report = (path: (string | number)[], finding: Finding) => {
    if (finding) faults.push({ file: 'agent.json', key: keyOf(path), ...finding });
  };

  function checkPerson(member: string): Finding {
    const [name, id] = partsOf(member);
    if (name === 'user') return undefined;
    if (name === 'role')
      return ROLES.includes(id as Role) ? undefined : { problem: 'There is no such role.', fix: oneOf(ROLES) };
    const descriptor = connections.get(name)?.channelType.descriptor;
    if (descriptor?.trustsSecretHolder || exposures.has(name)) {
      const problem = 'The ids that its callers send are labels, and prove nothing.';
      return id === '*' ? undefined : { problem, fix: `Write "${name}:*" for the holder of its secret.` };
    }
    if (!descriptor) return noSuchEntry(name);
    const named = id !== '*' && descriptor.sender.pattern.test(id);
    return named
      ? undefined
      : { problem: 'This names no one sender.', fix: `After the colon, write ${descriptor.sender.hint}.` };
  }

  function checkApprover(member: string): Finding {
    const [kind, name] = partsOf(member);
    if (kind !== 'group') return checkPerson(member);
    return Object.hasOwn(agent.groups, name)
      ? undefined
      : { problem: 'There is no such group.', fix: oneOf(Object.keys(agent.groups)) };
  }

  function checkAddress(address: ChatAddress): Finding {
    if (address === 'owner') return undefined;
    const { connection, chat } = address;
    const descriptor = connections.get(connection)?.channelType.descriptor;
    if (!descriptor && !exposures.has(connection)) return noSuchEntry(connection);
    if (!descriptor?.chat) return { problem: 'Nothing can be sent there unasked.', fix: 'Name another connection.' };
    return descriptor.chat.pattern.test(chat)
      ? undefined
      : { problem: 'This names no chat.', fix: `As "chat", write ${descriptor.chat.hint}.` };
  }

  for (const { file, to } of gateways.schedules ?? []) {
    const finding = checkAddress(to);
    if (finding) faults.push({ file, key: 'to', ...finding });
  }
  for (const key of ['handoff', 'alerts'] as const) {
    const sendTo = agent[key]?.sendTo;
    if (sendTo) report([key, 'sendTo'], checkAddress(sendTo));
  }
  for (const [group, members] of Object.entries(agent.groups)) {
    members.forEach((member, index) => report(['groups', group, index], checkPerson(member)));
  }
  for (const [tool, rule] of Object.entries(agent.approvals)) {
    const { approvers, sendTo, quorum } = rule;
    if (approvers || quorum)
      report(['approvals', tool, 'quorum'], checkQuorum(agent, { ...agent.approvals['*'], ...rule }));
    approvers?.forEach((member, index) => report(['approvals', tool, 'approvers', index], checkApprover(member)));
    if (sendTo) report(['approvals', tool, 'sendTo'], checkAddress(sendTo));
  }
}
