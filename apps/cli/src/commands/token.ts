import { type AdminOptions, idOfMember, operate } from '../hosting/operator.js';
import { table } from '../table.js';

export async function list(folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const { items } = await operator.call('GET /workspaces/:workspace/tokens');
  const { items: users } = await operator.call('GET /workspaces/:workspace/members');
  const nameOf = (userId: string) => users.find(({ id }) => id === userId)?.name ?? userId;
  const rows = items.map(({ id, name, userId, expiresAt }) => [id, name, nameOf(userId), expiresAt ?? 'never']);
  operator.print(items, table(['Token', 'Name', 'Acts as', 'Expires'], rows) || 'There is no token.');
}

export async function create(
  folder: string,
  options: AdminOptions & { member?: string; name?: string; expiresIn?: string },
) {
  await using operator = await operate(folder, options);
  const { name, expiresIn } = options;
  const member = options.member === undefined ? undefined : await idOfMember(operator, options.member);
  const token = await operator.call('POST /workspaces/:workspace/tokens', { body: { name, expiresIn, member } });
  // Alone on its line, so that a script can take it.
  operator.print(token, token.secret);
}

export async function revoke(token: string, folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  operator.print(await operator.call('DELETE /workspaces/:workspace/tokens/:token', { params: { token } }), 'Revoked.');
}
