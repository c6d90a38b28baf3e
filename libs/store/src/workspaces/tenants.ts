import { type JsonObject, workspaceOf } from '@gatehouse/core';
import type { Database } from '../database.js';
import type { Prisma } from '../generated/client.js';
import type { Registry, StoredWorkspace } from './registry.js';

const SUMMARY = { id: true, name: true, granted: true, createdAt: true };

/** Asks the catalogue, so that a table which is added later cannot be forgotten. */
async function deleteRowsOf(client: Prisma.TransactionClient, workspace: string): Promise<void> {
  const tables = await client.$queryRaw<{ name: string }[]>`
    SELECT quote_ident(table_name) AS name FROM information_schema.columns
    WHERE table_schema = current_schema() AND column_name = 'workspace_id' ORDER BY table_name DESC`;
  for (const { name } of tables)
    await client.$executeRawUnsafe(`DELETE FROM ${name} WHERE workspace_id = $1`, workspace);
}

/** The life of workspaces and their connections, as the admin API drives it. */
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly registry: Registry,
  ) {}

  async list() {
    const prisma = await this.database.prisma();
    return prisma.workspace.findMany({ select: SUMMARY, orderBy: { id: 'asc' } });
  }

  /** Nothing when the id is taken. */
  create({ owner, ...data }: Omit<StoredWorkspace, 'agent'> & { owner: { name: string; email?: string } }) {
    return this.registry.change(async ({ workspace, user }) => {
      const [made] = await workspace.createManyAndReturn({ data, select: SUMMARY, skipDuplicates: true });
      if (made) await user.create({ data: { ...owner, workspaceId: made.id, role: 'owner' } });
      return made;
    });
  }

  change(id: string, changes: Partial<Pick<StoredWorkspace, 'agent' | 'granted'>>) {
    const data = changes as Prisma.WorkspaceUpdateInput;
    return this.registry.change(({ workspace }) => workspace.update({ where: { id }, data, select: SUMMARY }));
  }

  /** Shuts every way in, so that little is written while the workspace is erased. */
  async close(workspaceId: string): Promise<void> {
    const where = { where: { workspaceId } };
    await this.registry.change(async ({ connection, token, invitation, signInLink }) => {
      await connection.deleteMany(where);
      await token.deleteMany(where);
      await invitation.deleteMany(where);
      await signInLink.deleteMany(where);
    });
  }

  /** What people attached, by message and place in it, and the ids of the files that tools gave. */
  async filesOf(workspace: string) {
    const prisma = await this.database.prisma();
    const attached = await prisma.$queryRaw<{ id: string; index: number }[]>`
      SELECT id, generate_series(0, jsonb_array_length(attachments) - 1) AS index FROM messages WHERE workspace_id = ${workspace}`;
    const given = await prisma.$queryRaw<{ id: string }[]>`
      SELECT jsonb_path_query(transcript, '$[*] ? (@.role == "tool").files[*].id') #>> '{}' AS id
      FROM turns WHERE workspace_id = ${workspace}`;
    return { attached, given: given.map(({ id }) => id) };
  }

  /** The bulk goes first, with no lock that other workspaces wait for. The second pass takes what was written meanwhile. */
  async erase(id: string): Promise<void> {
    await deleteRowsOf(await this.database.prisma(), id);
    await this.registry.change(async (transaction) => {
      await transaction.$executeRaw`SELECT FROM workspaces WHERE id = ${id} FOR UPDATE`;
      await deleteRowsOf(transaction, id);
      await transaction.workspace.deleteMany({ where: { id } });
    });
  }

  async connections(where: { workspaceId: string } | { name: string }) {
    const prisma = await this.database.prisma();
    const rows = await prisma.connection.findMany({ where });
    return rows.map(({ name, type, settings, identity }) => ({
      name,
      type,
      settings: settings as JsonObject,
      identity: identity as JsonObject,
    }));
  }

  async disconnect(name: string): Promise<void> {
    await this.registry.change(async ({ connection, connectionState }) => {
      await connection.deleteMany({ where: { name } });
      await connectionState.deleteMany({ where: { workspaceId: workspaceOf(name), connection: name } });
    });
  }
}
