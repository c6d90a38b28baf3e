import { type JsonObject, workspaceOf } from '@gatehouse/core';
import type { Database } from '../database.js';
import type { Prisma } from '../generated/client.js';

export interface StoredConnection {
  /** Its full name. */
  name: string;
  type: string;
  settings: JsonObject;
  revision: number;
}

export interface StoredWorkspace {
  id: string;
  name: string;
  agent: JsonObject;
  /** What of the folder's it may use. */
  granted: { model?: boolean; tools?: string[] };
}

const REVISION = { name: 'registry-revision', text: 'SELECT revision FROM registry WHERE id' };
const CONNECTIONS = {
  name: 'stored-connections',
  text: 'SELECT name, type, settings, revision FROM connections ORDER BY name',
};
const WORKSPACE = { name: 'stored-workspace', text: 'SELECT id, name, agent, granted FROM workspaces WHERE id = $1' };

/** The workspaces and connections that were made at run time. */
export class Registry {
  constructor(private readonly database: Database) {}

  async revision(): Promise<number> {
    return (await this.database.query<{ revision: number }>(REVISION))[0]?.revision ?? 0;
  }

  connections(): Promise<StoredConnection[]> {
    return this.database.query(CONNECTIONS);
  }

  async workspace(id: string): Promise<StoredWorkspace | undefined> {
    return (await this.database.persist(() => this.database.query<StoredWorkspace>(WORKSPACE, id)))[0];
  }

  /** Every write to a workspace's settings or to a connection goes through this, so that all replicas learn of it. */
  async change<T>(write: (transaction: Prisma.TransactionClient, revision: number) => Promise<T>): Promise<T> {
    const prisma = await this.database.prisma();
    return prisma.$transaction(
      async (transaction) => {
        const { revision } = await transaction.registry.update({
          where: { id: true },
          data: { revision: { increment: 1 } },
        });
        return write(transaction, revision);
      },
      { maxWait: 10_000, timeout: 60_000 },
    );
  }

  /** Replicas make the connection anew, and so also read its credentials again. */
  async saveConnection(
    { name, type, settings }: Omit<StoredConnection, 'revision'>,
    identity?: JsonObject,
  ): Promise<void> {
    await this.change(({ connection }, revision) => {
      const fields = {
        type,
        settings: settings as Prisma.InputJsonObject,
        identity: identity as Prisma.InputJsonObject | undefined,
        revision,
      };
      return connection.upsert({
        where: { name },
        create: { name, workspaceId: workspaceOf(name), ...fields },
        update: fields,
      });
    });
  }
}
