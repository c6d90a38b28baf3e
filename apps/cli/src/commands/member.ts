import { signInPageWith } from '@gatehouse/admin';
import type { Role } from '@gatehouse/core';
import { type AdminOptions, idOfMember, operate } from '../hosting/operator.js';
import { siteOf } from '../hosting/site.js';
import { printable, table } from '../table.js';

type GivenRole = Exclude<Role, 'owner'>;

export async function list(folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const { items } = await operator.call('GET /workspaces/:workspace/members');
  const rows = items.map(({ id, name, email, role, accounts }) => [
    id,
    name,
    email ?? '-',
    role ?? 'removed',
    accounts.join(', '),
  ]);
  operator.print(items, table(['Member', 'Name', 'Email', 'Role', 'Linked accounts'], rows) || 'There is no member.');
}

export async function add(name: string, folder: string, options: AdminOptions & { email?: string; role: GivenRole }) {
  await using operator = await operate(folder, options);
  const body = { name, email: options.email, role: options.role };
  const added = await operator.call('POST /workspaces/:workspace/members', { body });
  operator.print(added, printable(`Added ${added.name} as ${added.role}: ${added.id}`));
}

export async function invite(
  folder: string,
  options: AdminOptions & { email?: string; role: GivenRole; expiresIn?: string },
) {
  await using operator = await operate(folder, options);
  const { email, role, expiresIn } = options;
  const invitation = await operator.call('POST /workspaces/:workspace/invitations', {
    body: { email, role, expiresIn },
  });
  const link = signInPageWith(siteOf(operator.bot), { invitation: invitation.secret });
  operator.print(invitation, `This invitation works once, until ${invitation.expiresAt}:\n${link}`);
}

export async function setRole(named: string, role: Role, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const member = await idOfMember(operator, named);
  const changed = await (role === 'owner'
    ? operator.call('PUT /workspaces/:workspace/owner', { body: { member } })
    : operator.call('PATCH /workspaces/:workspace/members/:member', { params: { member }, body: { role } }));
  operator.print(changed, printable(`${changed.name} now has the role ${role}.`));
}

export async function remove(named: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const params = { member: await idOfMember(operator, named) };
  const removed = await operator.call('DELETE /workspaces/:workspace/members/:member', { params });
  operator.print(removed, printable(`Removed ${removed.name}, and ended their tokens.`));
}

export async function unlink(named: string, realm: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const params = { member: await idOfMember(operator, named), realm };
  operator.print(
    await operator.call('DELETE /workspaces/:workspace/members/:member/links/:realm', { params }),
    'Unlinked.',
  );
}
