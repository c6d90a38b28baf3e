import { SetupError } from '@gatehouse/core';
import { type AdminOptions, operate } from '../hosting/operator.js';
import { table } from '../table.js';

type Output = Pick<AdminOptions, 'json'>;
type Grants = { model?: boolean; tools?: string[] };

const describe = ({ model, tools = [] }: Grants) => [...(model ? ['the model'] : []), ...tools].join(', ') || 'nothing';

export async function list(folder: string, options: Output): Promise<void> {
  await using operator = await operate(folder, options);
  const { items } = await operator.call('GET /workspaces');
  const rows = items.map(({ id, name, granted }) => [id, name, id === 'default' ? 'everything' : describe(granted)]);
  operator.print(items, table(['Workspace', 'Name', "Uses of the folder's"], rows));
}

export async function create(
  id: string,
  folder: string,
  options: Output & Grants & Partial<Record<'name' | 'owner' | 'email', string>>,
) {
  await using operator = await operate(folder, options);
  const { name, owner, email, model, tools } = options;
  const body = { id, name, owner: { name: owner, email }, granted: { model, tools } };
  const made = await operator.call('POST /workspaces', { body });
  operator.print(made, `Made "${id}". Hand this token to its owner. It is shown only now:\n${made.token.secret}`);
}

export async function grant(workspace: string, folder: string, { model, tools, json }: Output & Grants): Promise<void> {
  await using operator = await operate(folder, { workspace, json });
  const changed = await operator.call('PUT /workspaces/:workspace/grants', { body: { model, tools } });
  operator.print(changed, `Of the folder's, "${workspace}" may now use ${describe(changed.granted)}.`);
}

export async function remove(workspace: string, folder: string, { yes, json }: Output & { yes?: boolean }) {
  if (!yes) throw new SetupError('This deletes its people, transcripts and credentials for good. Add --yes to go on.');
  await using operator = await operate(folder, { workspace, json });
  operator.print(await operator.call('DELETE /workspaces/:workspace'), `Deleted "${workspace}".`);
}

export async function reseal(folder: string, options: Output): Promise<void> {
  await using operator = await operate(folder, options);
  const result = await operator.call('POST /credentials/reseal');
  const damaged = result.damaged.map((name) => `\nNo key opens ${name}. Enter its credentials again.`);
  operator.print(result, `Entries sealed under the first key: ${result.resealed}.${damaged.join('')}`);
  if (damaged.length > 0) process.exitCode = 1;
}

export async function connections(folder: string, options: AdminOptions): Promise<void> {
  await using operator = await operate(folder, options);
  const { items } = await operator.call('GET /workspaces/:workspace/connections');
  const rows = items.map((each) => [
    each.name,
    each.type,
    each.readOnly ? 'folder' : 'API',
    each.state,
    each.lastError ?? '',
  ]);
  operator.print(items, table(['Connection', 'Type', 'From', 'State', 'Error'], rows) || 'There is no connection.');
}

export async function audit(folder: string, options: AdminOptions & { limit?: string; after?: string }): Promise<void> {
  await using operator = await operate(folder, options);
  const query = { limit: options.limit, after: options.after };
  const page = await operator.call('GET /workspaces/:workspace/audit', { query });
  const rows = page.items.map(({ createdAt, actorName, action, subject }) => [createdAt, actorName, action, subject]);
  const more = page.next ? `\n\nFor older entries, add --after ${page.next}` : '';
  operator.print(page, (table(['Time', 'Who', 'Did', 'To'], rows) || 'Nothing is recorded.') + more);
}
